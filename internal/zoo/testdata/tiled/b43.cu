// kspec: op=row_sum args=x,y,cols grid=rows block=256 dtypes=float32 kernel=reduceRows<256>
__device__ void warpReduce(volatile float* sdata, unsigned int tid) {
    sdata[tid] += sdata[tid + 32];
    sdata[tid] += sdata[tid + 16];
    sdata[tid] += sdata[tid + 8];
    sdata[tid] += sdata[tid + 4];
    sdata[tid] += sdata[tid + 2];
    sdata[tid] += sdata[tid + 1];
}

template <unsigned int blockSize>
__global__ void reduceRows(const float* g_idata, float* g_odata, unsigned int n) {
    __shared__ float sdata[blockSize];
    const unsigned int tid = threadIdx.x;
    g_idata += (size_t)blockIdx.x * n;

    float mySum = 0;
    for (unsigned int i = tid; i < n; i += 2 * blockSize) {
        mySum += g_idata[i];
        if (i + blockSize < n) mySum += g_idata[i + blockSize];
    }
    sdata[tid] = mySum;
    __syncthreads();

    if (blockSize >= 256) { if (tid < 128) sdata[tid] += sdata[tid + 128]; __syncthreads(); }
    if (blockSize >= 128) { if (tid < 64) sdata[tid] += sdata[tid + 64]; __syncthreads(); }
    if (tid < 32) warpReduce(sdata, tid);
    if (tid == 0) g_odata[blockIdx.x] = sdata[0];
}
