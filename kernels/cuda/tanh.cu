// y = tanh(a), with one thread for each element. Threads past the end are masked off.
//
// kspec: op=tanh args=a,y,n grid=cdiv(n,BLOCK) block=BLOCK BLOCK=8,256
#include <cuda_bf16.h>
#include <cuda_fp16.h>

extern "C" __global__ void elementwise_tanh(const T* a, T* y, long long n) {
    const long long i = (long long)blockIdx.x * BLOCK + threadIdx.x;
    if (i < n) y[i] = T(tanhf(float(a[i])));
}
