// kspec: op=row_sum args=y,x,rows,cols grid=min(rows,8*sms) block=160 dtypes=float16
#include <cuda_fp16.h>

__global__ void reduce_rows_f16(__half* sums, const __half* values, size_t n_rows, size_t n_cols) {
  __shared__ float total;
  for (size_t r = blockIdx.x; r < n_rows; r += gridDim.x) {
    if (threadIdx.x == 0) total = 0.f;
    __syncthreads();

    float mine = 0.f;
    for (size_t c = threadIdx.x; c < n_cols; c += blockDim.x) mine += __half2float(values[r * n_cols + c]);
    for (int step = 1; step < 32; step <<= 1) mine += __shfl_xor_sync(0xffffffff, mine, step);
    if (threadIdx.x % 32 == 0) atomicAdd(&total, mine);
    __syncthreads();

    if (threadIdx.x == 0) sums[r] = __float2half(total);
  }
}
