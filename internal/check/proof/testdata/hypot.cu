// kspec: ref="sqrt(a*a+b*b)" args=a,b,y,n grid=cdiv(n,256) block=256
extern "C" __global__ void hypot2(const T* a, const T* b, T* y, long long n) {
    const long long i = blockIdx.x * 256LL + threadIdx.x;
    if (i >= n) return;
    const float square = float(a[i]) * float(a[i]) + float(b[i]) * float(b[i]);
    y[i] = T(sqrtf(square));
}
