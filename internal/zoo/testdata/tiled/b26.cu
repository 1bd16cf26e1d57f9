// kspec: op=row_max args=x,y,cols grid=rows block=128 dtypes=float16
#include <cuda_fp16.h>
#include <climits>
#include <math.h>

extern "C" __global__ void reduce_max_f16(const half* __restrict__ src, half* __restrict__ dst, int len) {
    __shared__ int block_max;
    if (threadIdx.x == 0) block_max = INT_MIN;
    __syncthreads();

    src += (long long)blockIdx.x * len;
    float v = -INFINITY;
    for (int i = threadIdx.x; i < len; i += blockDim.x) v = fmaxf(v, __half2float(src[i]));
    for (int k = 16; k >= 1; k /= 2) v = fmaxf(v, __shfl_down_sync(0xffffffff, v, k));

    if (threadIdx.x % warpSize == 0 && threadIdx.x < len) atomicMax(&block_max, __float_as_int(v));
    __syncthreads();
    if (threadIdx.x == 0) dst[blockIdx.x] = __float2half(__int_as_float(block_max));
}
