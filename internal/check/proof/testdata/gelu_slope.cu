// The derivative of gelu_tanh, whose terms cancel.
// kspec: ref="0.5*(1+tanh(0.79788456*(x+0.044715*x**3)))+0.5*x*(1-tanh(0.79788456*(x+0.044715*x**3))**2)*0.79788456*(1+0.134145*x*x)"
// args=x,y,n grid=cdiv(n,128) block=128 range=[-20,20]
extern "C" __global__ void gelu_slope(const T* x, T* y, long long n) {
    const long long i = blockIdx.x * 128LL + threadIdx.x;
    if (i >= n) return;
    const float v = float(x[i]), t = tanhf(0.79788456f * (v + 0.044715f * v * v * v));
    y[i] = T(0.5f * (1 + t) + 0.5f * v * (1 - t * t) * 0.79788456f * (1 + 0.134145f * v * v));
}
