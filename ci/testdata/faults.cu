// Kernels whose results fill a report: one with two wrong outputs, one with a race, and one that is right.

// kspec: args=x,y,mean,cols grid=rows block=1 dtypes=float32 where=rows<=16&&cols<=200
//   x[rows,cols]
//   mean[r] = sum(c, x[r,c])/cols
//   y[r,c] = x[r,c] - mean[r]
__global__ void moments(const float* x, float* y, float* mean, int cols) {
    float total = 0;
    for (int c = 0; c < min(cols, 32); c++) total += x[blockIdx.x * cols + c];
    mean[blockIdx.x] = total / cols;
    for (int c = 0; c < cols; c++) y[blockIdx.x * cols + c] = x[blockIdx.x * cols + c] - total / cols;
}

// kspec: args=x,y,n grid=1 block=n dtypes=float32 where=n==64
//   x[n] y[n] y[i] = x[n-1-i]
__global__ void reverse(const float* x, float* y, int n) {
    __shared__ float staged[64];
    staged[threadIdx.x] = x[threadIdx.x];
    y[threadIdx.x] = staged[n - 1 - threadIdx.x];
}

// kspec: args=x,y grid=n block=1 dtypes=float32 where=n<=64
//   x[n] y[i] = 2*x[i]
__global__ void scale(const float* x, float* y) { y[blockIdx.x] = 2 * x[blockIdx.x]; }
