// kspec: op=layernorm args=y,mean,rstd,x,weight,bias,cols,eps grid=rows block=256 dtypes=float32
__device__ float block_sum(float v) {
    __shared__ float buf[8];
    for (int o = 16; o > 0; o >>= 1) v += __shfl_xor_sync(0xffffffff, v, o);
    __syncthreads();
    if ((threadIdx.x & 31) == 0) buf[threadIdx.x >> 5] = v;
    __syncthreads();
    float total = 0.f;
    for (int w = 0; w < 8; w++) total += buf[w];
    return total;
}

__global__ void layernorm_forward(float* out, float* mean, float* rstd, const float* inp, const float* weight, const float* bias, int C, float eps) {
    const float* x = inp + (size_t)blockIdx.x * C;
    float* o = out + (size_t)blockIdx.x * C;

    float sum = 0.f;
    for (int i = threadIdx.x; i < C; i += blockDim.x) sum += x[i];
    const float m = block_sum(sum) / C;

    sum = 0.f;
    for (int i = threadIdx.x; i < C; i += blockDim.x) {
        float d = x[i] - m;
        sum += d * d;
    }
    const float s = rsqrtf(block_sum(sum) / C + eps);

    if (threadIdx.x == 0) {
        mean[blockIdx.x] = m;
        rstd[blockIdx.x] = s;
    }
    for (int i = threadIdx.x; i < C; i += blockDim.x) o[i] = (x[i] - m) * s * weight[i] + bias[i];
}
