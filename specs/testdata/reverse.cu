// kspec: args=x,y,n grid=cdiv(n,64) block=64 dtypes=float32 where=n<=256
//   x[n] y[n] outputs=y
__global__ void reverse(const float* x, float* y, int n) {
    const int i = blockIdx.x * 64 + threadIdx.x;
    if (i < n) y[i] = x[n - 1 - i];
}
