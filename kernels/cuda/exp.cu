// y = exp(x), with one thread for each element.
//
// kspec: op=exp args=a,y,n grid=cdiv(n,BLOCK) block=BLOCK BLOCK=256
#include <cuda_bf16.h>
#include <cuda_fp16.h>

extern "C" __global__ void elementwise_exp(const T* a, T* y, long long n) {
    const long long i = (long long)blockIdx.x * BLOCK + threadIdx.x;
    if (i >= n) return;
    const float x = float(a[i]);
    y[i] = T(expf(x));
}
