// kspec: op=transpose args=x,y,rows,cols grid=[cdiv(cols,48),cdiv(rows,48)] block=[48,4] dtypes=bfloat16
#include <cuda_bf16.h>
#include <cstdint>

__global__ void nhwc_to_nchw(const __nv_bfloat16* __restrict__ input, __nv_bfloat16* __restrict__ output, int64_t pixels, int64_t channels) {
  constexpr int kSide = 48;
  __shared__ __nv_bfloat16 stage[kSide][kSide + 2];
  const int64_t p0 = int64_t(blockIdx.y) * kSide, ch0 = int64_t(blockIdx.x) * kSide;
  const int np = pixels - p0 < kSide ? pixels - p0 : kSide;
  const int nc = channels - ch0 < kSide ? channels - ch0 : kSide;

  if (threadIdx.x < nc) {
    for (int p = threadIdx.y; p < np; p += blockDim.y) stage[p][threadIdx.x] = input[(p0 + p) * channels + ch0 + threadIdx.x];
  }
  __syncthreads();
  if (threadIdx.x < np) {
    for (int c = threadIdx.y; c < nc; c += blockDim.y) output[(ch0 + c) * pixels + p0 + threadIdx.x] = stage[threadIdx.x][c];
  }
}
