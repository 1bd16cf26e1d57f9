// kspec: args=x,partial,n grid=cdiv(n,THREADS) block=THREADS THREADS=64 dtypes=float32 where=n<=100000
//   x[n] partial[cdiv(n,THREADS)] outputs=partial
__global__ void block_sums(const float* x, float* partial, int n) {
    __shared__ float sums[THREADS];
    const int t = threadIdx.x, i = blockIdx.x * THREADS + t;
    sums[t] = i < n ? x[i] : 0.0f;
    for (int step = THREADS / 2; step; step /= 2) {
        __syncwarp();
        if (t < step) sums[t] += sums[t + step];
    }
    if (t == 0) partial[blockIdx.x] = sums[0];
}
