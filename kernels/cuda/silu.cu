// y = x / (1 + exp(-x)), with one thread for each element.
//
// kspec: op=silu args=a,y,n grid=cdiv(n,BLOCK) block=BLOCK BLOCK=256
#include <cuda_bf16.h>
#include <cuda_fp16.h>

extern "C" __global__ void elementwise_silu(const T* a, T* y, long long n) {
    const long long i = (long long)blockIdx.x * BLOCK + threadIdx.x;
    if (i >= n) return;
    const float x = float(a[i]);
    // At -inf the formula gives NaN, and its limit is 0.
    y[i] = T(x == -INFINITY ? 0.0f : x / (1.0f + expf(-x)));
}
