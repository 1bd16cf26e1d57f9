// y = gelu(x) in the form that has tanh in place of erf, with one thread for each element.
//
// kspec: op=gelu_tanh args=a,y,n grid=cdiv(n,BLOCK) block=BLOCK BLOCK=256
#include <cuda_bf16.h>
#include <cuda_fp16.h>

extern "C" __global__ void elementwise_gelu_tanh(const T* a, T* y, long long n) {
    const long long i = (long long)blockIdx.x * BLOCK + threadIdx.x;
    if (i >= n) return;
    const float x = float(a[i]);
    // At -inf the formula gives NaN, and its limit is 0.
    y[i] = T(x == -INFINITY ? 0.0f : 0.5f * x * (1.0f + tanhf(0.79788456f * (x + 0.044715f * x * x * x))));
}
