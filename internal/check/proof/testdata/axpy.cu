// kspec: ref="alpha*x+y" alpha=0.3 args=x,y,n,alpha grid=cdiv(n,256) block=256
extern "C" __global__ void axpy(const T* x, T* y, long long n, float alpha) {
    const long long i = blockIdx.x * 256LL + threadIdx.x;
    if (i < n) y[i] = T(alpha * float(x[i]) + float(y[i]));
}
