// kspec: op=matmul args=m,k,alpha,a,b,beta,c inplace=c grid=cdiv(m,8) block=256 dtypes=float32 where=n==1
#define CHUNK 1024
#define WARPS 8

extern "C" __global__ void sgemv_n(int m, int k, float alpha, const float* __restrict__ A, const float* __restrict__ x, float beta, float* y)
{
    __shared__ float xs[CHUNK];
    const int lane = threadIdx.x & 31;
    const int row = blockIdx.x * WARPS + (threadIdx.x >> 5);
    const float* a = A + (size_t)min(row, m - 1) * k;
    float s0 = 0.f, s1 = 0.f, s2 = 0.f, s3 = 0.f;

    for (int base = 0; base < k; base += CHUNK) {
        const int len = min(CHUNK, k - base);
        __syncthreads();
        for (int i = threadIdx.x; i < len; i += blockDim.x) xs[i] = x[base + i];
        __syncthreads();

        int i = lane;
        for (; i + 96 < len; i += 128) {
            s0 += a[base + i] * xs[i];
            s1 += a[base + i + 32] * xs[i + 32];
            s2 += a[base + i + 64] * xs[i + 64];
            s3 += a[base + i + 96] * xs[i + 96];
        }
        for (; i < len; i += 32) s0 += a[i] * xs[i];
    }

    float s = (s0 + s1) + (s2 + s3);
    for (int o = 16; o > 0; o >>= 1) s += __shfl_down_sync(0xffffffff, s, o);
    if (lane == 0 && row < m) y[row] = alpha * s + beta * y[row];
}
