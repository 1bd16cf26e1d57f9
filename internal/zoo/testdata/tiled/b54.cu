// kspec: op=layernorm args=x,weight,bias,y,cols/4,eps grid=rows block=192 shared=cols*4 dtypes=float32 where=cols%4==0&&cols<=8192
__device__ __forceinline__ float sum_over_block(float v, float* slots) {
    for (int d = 16; d >= 1; d >>= 1) v += __shfl_down_sync(0xffffffff, v, d);
    if (threadIdx.x % 32 == 0) slots[threadIdx.x / 32] = v;
    __syncthreads();
    return (slots[0] + slots[1] + slots[2]) + (slots[3] + slots[4] + slots[5]);
}

__global__ void ln_vec4(const float4* __restrict__ x, const float4* __restrict__ gamma, const float4* __restrict__ beta, float4* __restrict__ y, int n4, float eps) {
    extern __shared__ float4 cache[];
    __shared__ float sums[6], squares[6];
    const size_t base = (size_t)blockIdx.x * n4;
    const float n = 4.f * n4;

    float s = 0.f;
    for (int i = threadIdx.x; i < n4; i += 192) {
        const float4 v = cache[i] = x[base + i];
        s += (v.x + v.y) + (v.z + v.w);
    }
    const float mu = sum_over_block(s, sums) / n;

    float q = 0.f;
    for (int i = threadIdx.x; i < n4; i += 192) {
        float4 v = cache[i];
        v.x -= mu; v.y -= mu; v.z -= mu; v.w -= mu;
        q += v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w;
        cache[i] = v;
    }
    const float r = 1.f / sqrtf(sum_over_block(q, squares) / n + eps);

    for (int i = threadIdx.x; i < n4; i += 192) {
        const float4 v = cache[i], g = gamma[i], b = beta[i];
        y[base + i] = make_float4(v.x * r * g.x + b.x, v.y * r * g.y + b.y, v.z * r * g.z + b.z, v.w * r * g.w + b.w);
    }
}
