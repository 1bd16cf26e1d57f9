// kspec: ref=scan_plain.cu:scan_plain outputs=y args=x,y,cols grid=rows block=32
//   x[rows,cols]  y[rows,cols]
__global__ void scan(const T* x, T* y, long long cols) {
    x += blockIdx.x * cols, y += blockIdx.x * cols;
    float before = 0;
    for (long long c = threadIdx.x; c - threadIdx.x < cols; c += 32) {
        float sum = c < cols ? float(x[c]) : 0;
        for (int step = 1; step < 32; step *= 2) {
            float left = __shfl_up_sync(~0u, sum, step);
            if (threadIdx.x >= step) sum += left;
        }
        if (c < cols) y[c] = before + sum;
        before += __shfl_sync(~0u, sum, 31);
    }
}
