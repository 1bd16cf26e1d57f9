// kspec: outputs=y args=x,y,cols grid=rows block=1
//   x[rows,cols]  y[rows,cols]
__global__ void scan_plain(const float* x, float* y, long long cols) {
    float sum = 0;
    for (long long i = blockIdx.x * cols; i < (blockIdx.x + 1) * cols; i++) y[i] = sum += x[i];
}
