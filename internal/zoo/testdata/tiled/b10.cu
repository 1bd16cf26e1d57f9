// kspec: op=layernorm args=y,x,weight,bias,eps,cols grid=rows block=min(512,cdiv(cols,32)*32) dtypes=float16
#include <cuda_fp16.h>
#define FINAL_MASK 0xffffffff

__inline__ __device__ float warpReduceSum(float val)
{
    for (int mask = 16; mask > 0; mask >>= 1)
        val += __shfl_xor_sync(FINAL_MASK, val, mask, 32);
    return val;
}

__inline__ __device__ float blockReduceSum(float val)
{
    static __shared__ float shared[32];
    const int lane = threadIdx.x & 0x1f, wid = threadIdx.x >> 5;
    val = warpReduceSum(val);
    if (lane == 0)
        shared[wid] = val;
    __syncthreads();
    val = lane < (blockDim.x >> 5) ? shared[lane] : 0.0f;
    return warpReduceSum(val);
}

__global__ void generalLayerNorm(half* normed, const half* input, const half* gamma, const half* beta, float eps, int n)
{
    const size_t off = (size_t)blockIdx.x * n;
    float local = 0.0f;
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        local += __half2float(input[off + i]);
    const float mean = blockReduceSum(local) / n;

    local = 0.0f;
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        const float diff = __half2float(input[off + i]) - mean;
        local += diff * diff;
    }
    const float rstd = rsqrtf(blockReduceSum(local) / n + eps);

    for (int i = threadIdx.x; i < n; i += blockDim.x)
        normed[off + i] = __float2half((__half2float(input[off + i]) - mean) * rstd * __half2float(gamma[i]) + __half2float(beta[i]));
}
