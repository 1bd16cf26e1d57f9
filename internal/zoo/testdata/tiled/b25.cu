// kspec: op=rmsnorm args=x,weight,y,cols,eps grid=rows block=256 dtypes=float32 where=cols%4==0
constexpr int THREADS = 256;
constexpr int ITEMS = 6;

__device__ __forceinline__ float4 apply(float4 v, float4 w, float s) {
    return make_float4(v.x * s * w.x, v.y * s * w.y, v.z * s * w.z, v.w * s * w.w);
}

__global__ void __launch_bounds__(THREADS) rmsnorm_cached(const float* __restrict__ input, const float* __restrict__ weight, float* __restrict__ output, int d, float eps) {
    __shared__ float per_warp[THREADS / 32];
    const float4* in = reinterpret_cast<const float4*>(input + (size_t)blockIdx.x * d);
    const float4* w = reinterpret_cast<const float4*>(weight);
    float4* out = reinterpret_cast<float4*>(output + (size_t)blockIdx.x * d);
    const int nvec = d / 4;

    float4 held[ITEMS];
    float sumsq = 0.f;
#pragma unroll
    for (int it = 0; it < ITEMS; ++it) {
        const int i = it * THREADS + threadIdx.x;
        const float4 v = held[it] = i < nvec ? in[i] : make_float4(0.f, 0.f, 0.f, 0.f);
        sumsq += v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w;
    }
    for (int o = 16; o; o /= 2) sumsq += __shfl_xor_sync(0xffffffff, sumsq, o);
    if (threadIdx.x % 32 == 0) per_warp[threadIdx.x / 32] = sumsq;
    __syncthreads();
    sumsq = 0.f;
    for (float p : per_warp) sumsq += p;
    const float s = rsqrtf(sumsq / d + eps);

#pragma unroll
    for (int it = 0; it < ITEMS; ++it) {
        const int i = it * THREADS + threadIdx.x;
        if (i < nvec) out[i] = apply(held[it], w[i], s);
    }
    for (int i = ITEMS * THREADS + threadIdx.x; i < nvec; i += THREADS) out[i] = apply(in[i], w[i], s);
}
