// kspec: op=row_max args=x,y,cols grid=rows block=256 dtypes=float16 where=cols<=65536
#include <cuda_fp16.h>
#include <math.h>

constexpr int kSegment = 1536;
constexpr int kMaxSegments = (65536 + kSegment - 1) / kSegment;

__device__ __forceinline__ float WarpMax(float v) {
  for (int m = 16; m != 0; m >>= 1) v = fmaxf(v, __shfl_xor_sync(0xffffffff, v, m));
  return v;
}

__global__ void MaxLogitKernel(const __half* logits, __half* max_logit, int vocab_size) {
  __shared__ float segment_max[kMaxSegments];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const int segments = (vocab_size + kSegment - 1) / kSegment;
  logits += static_cast<size_t>(blockIdx.x) * vocab_size;

  for (int s = warp; s < segments; s += blockDim.x / 32) {
    const int end = min((s + 1) * kSegment, vocab_size);
    float v = -INFINITY;
    for (int i = s * kSegment + lane; i < end; i += 32) v = fmaxf(v, __half2float(logits[i]));
    v = WarpMax(v);
    if (lane == 0) segment_max[s] = v;
  }
  __syncthreads();

  if (warp == 0) {
    const float v = WarpMax(lane < segments ? segment_max[lane] : -INFINITY);
    if (lane == 0) max_logit[blockIdx.x] = __float2half(v);
  }
}
