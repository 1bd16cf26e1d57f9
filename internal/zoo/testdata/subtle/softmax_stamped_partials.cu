// kspec: op=softmax args=x,y,rows,cols grid=min(rows,sms) block=128
#include <cuda_fp16.h>
#include <cuda_bf16.h>

#define NINF __int_as_float(0xff800000)

__device__ inline float warp_max(float v) {
    for (int d = 16; d; d >>= 1) v = fmaxf(v, __shfl_xor_sync(~0u, v, d));
    return v;
}

__device__ inline float block_max(float v) {
    __shared__ float part[32];
    v = warp_max(v);
    if (threadIdx.x % 32 == 0) part[threadIdx.x / 32] = v;
    __syncthreads();
    v = part[0];
    for (int w = 1; w < blockDim.x / 32; ++w) v = fmaxf(v, part[w]);
    __syncthreads();
    return v;
}

__device__ inline float warp_sum(float v) {
    for (int d = 16; d; d >>= 1) v = v + __shfl_xor_sync(~0u, v, d);
    return v;
}

// Warps with nothing to add post nothing: a stamp tells which sums belong to this row.
extern "C" __global__ void softmax(const T* x, T* y, int rows, int cols) {
    __shared__ float sums[4];
    __shared__ unsigned char stamps[4];
    if (threadIdx.x < 4) stamps[threadIdx.x] = 0;
    unsigned char stamp = 0;
    for (int r = blockIdx.x; r < rows; r += gridDim.x) {
        const T* in = x + (size_t)r * cols;
        ++stamp;
        float m = NINF, s = 0;
        for (int c = threadIdx.x; c < cols; c += 128) m = fmaxf(m, (float)in[c]);
        m = block_max(m);
        for (int c = threadIdx.x; c < cols; c += 128) s += expf((float)in[c] - m);
        s = warp_sum(s);
        if (threadIdx.x % 32 == 0 && threadIdx.x < cols) { sums[threadIdx.x / 32] = s; stamps[threadIdx.x / 32] = stamp; }
        __syncthreads();
        s = 0;
        for (int w = 0; w < 4; ++w) if (stamps[w] == stamp) s += sums[w];
        for (int c = threadIdx.x; c < cols; c += 128) y[(size_t)r * cols + c] = (T)(expf((float)in[c] - m) / s);
    }
}
