// kspec: ref="a*b+tanh(c)" args=a,b,c,y,n grid=cdiv(n,256) block=256
extern "C" __global__ void fused(const T* a, const T* b, const T* c, T* y, long long n) {
    const long long i = blockIdx.x * 256LL + threadIdx.x;
    if (i < n) y[i] = T(float(a[i]) * float(b[i]) + tanhf(float(c[i])));
}
