// Each kernel here is right when FAULT is 0. A comment "fault N: KIND" marks the line at which FAULT == N must be found,
// and "fault N: clean" a variant that is right too. "warns" follows a kind that must only warn.
// A comment "run:" gives the launch and what y must hold.
// The kernels share one signature: x has n small whole numbers, and s is zeros.
#define KERNEL(name) template <int FAULT> __global__ void name(const float* x, float* y, unsigned* s, int n)

__device__ inline int rank() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ inline float warp_sum(float v) {
    for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(~0u, v, d);
    return v;
}

__device__ inline void put(float* to, float v) { *to = v; }

// Thread 0 gets the sum.
__device__ inline float block_sum(float v) {
    __shared__ float parts[32];
    v = warp_sum(v);
    __syncthreads();
    if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = v;
    __syncthreads();
    return warp_sum(threadIdx.x < blockDim.x / 32 ? parts[threadIdx.x] : 0.0f);
}
