// y = max(x, 0), with one thread for each element.
//
// kspec: op=relu args=a,y,n grid=cdiv(n,BLOCK) block=BLOCK BLOCK=256
#include <cuda_bf16.h>
#include <cuda_fp16.h>

extern "C" __global__ void elementwise_relu(const T* a, T* y, long long n) {
    const long long i = (long long)blockIdx.x * BLOCK + threadIdx.x;
    if (i >= n) return;
    const float x = float(a[i]);
    y[i] = T(x < 0.0f ? 0.0f : x);  // fmaxf would drop a NaN.
}
