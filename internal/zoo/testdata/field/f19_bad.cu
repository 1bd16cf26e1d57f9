// kspec: op=cumsum exclusive=1 args=x,y,cols grid=rows block=128 dtypes=float32 where=rows<=8&&cols<=2048

extern "C" __global__ void exclusive_scan(const float* x, float* y, int cols) {
    __shared__ float run[128], before[257];
    const int t = threadIdx.x;
    x += (size_t)blockIdx.x * cols;
    y += (size_t)blockIdx.x * cols;
    if (t == 0) before[0] = 0.0f;
    for (int chunk = 0; chunk * 128 < cols; ++chunk) {
        const int c = chunk * 128 + t;
        run[t] = c < cols ? x[c] : 0.0f;
        __syncthreads();
        for (int d = 1; d < 128; d *= 2) {
            const float left = t >= d ? run[t - d] : 0.0f;
            __syncthreads();
            run[t] += left;
            __syncthreads();
        }
        if (c < cols) y[c] = t ? run[t - 1] : 0.0f;
        if (t == 0) before[chunk + 1] = before[chunk] + run[127];
        __syncthreads();
    }
    for (int c = t; c < cols; c += 128) y[c] += before[(c + 1) / 128];
}
