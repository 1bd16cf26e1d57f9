// kspec: args=x,target,loss,cols,scale grid=rows block=128 dtypes=float32 scale=0.5,1,2 where=rows<=64&&cols<=4096
//   x[rows,cols] target[rows]:int32<cols
//   z[r,c] = scale*x[r,c]
//   loss[r] = logsumexp(c, z[r,c]) - z[r,target[r]]

__device__ inline float block_sum(float v, float* part) {
    for (int d = 16; d; d >>= 1) v += __shfl_xor_sync(~0u, v, d);
    __syncthreads();
    if (threadIdx.x % 32 == 0) part[threadIdx.x / 32] = v;
    __syncthreads();
    float total = 0.0f;
    for (int w = 0; w < blockDim.x / 32; ++w) total += part[w];
    return total;
}

__device__ inline float block_max(float v, float* part) {
    for (int d = 16; d; d >>= 1) v = fmaxf(v, __shfl_xor_sync(~0u, v, d));
    __syncthreads();
    if (threadIdx.x % 32 == 0) part[threadIdx.x / 32] = v;
    __syncthreads();
    for (int w = 0; w < blockDim.x / 32; ++w) v = fmaxf(v, part[w]);
    return v;
}

extern "C" __global__ void cross_entropy(const float* x, const int* target, float* loss, int cols, float scale) {
    __shared__ float part[4];
    x += (size_t)blockIdx.x * cols;
    float top = -INFINITY, sum = 0.0f;
    for (int c = threadIdx.x; c < cols; c += 128) top = fmaxf(top, scale * x[c]);
    top = block_max(top, part);
    for (int c = threadIdx.x; c < cols; c += 128) sum += expf(scale * x[c] - top);
    sum = block_sum(sum, part);
    if (threadIdx.x) return;
    const float chosen = x[target[blockIdx.x]];
    loss[blockIdx.x] = (top - chosen) + logf(sum);
}
