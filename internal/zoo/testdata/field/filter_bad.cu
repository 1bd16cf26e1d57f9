// kspec: args=x,y,n,width symbols=taps grid=cdiv(n,64) block=64 dtypes=float32 where=width<=16&&n<=10000
//   taps[width] x[n+width-1] y[n]
//   y[i] = sum(j, taps[j]*x[i+j])
__constant__ float taps[16];

__global__ void filter(const float* x, float* y, int n, int width) {
    const int i = blockIdx.x * 64 + threadIdx.x;
    if (i >= n) return;
    float sum = 0.0f;
    for (int j = 0; j < width; ++j) sum += taps[j % 8] * x[i + j];
    y[i] = sum;
}
