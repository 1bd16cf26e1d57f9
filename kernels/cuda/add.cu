// y = a + b, with one thread for each element. Threads past the end are masked off.
//
// kspec: op=add args=a,b,y,n grid=cdiv(n,BLOCK) block=BLOCK BLOCK=8,256 dtypes=float16,bfloat16,float32,float64,int32
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "elementwise.cuh"

extern "C" __global__ void elementwise_add(const T* a, const T* b, T* y, long long n) {
    const long long i = (long long)blockIdx.x * BLOCK + threadIdx.x;
    if (i < n) y[i] = T(widen(a[i]) + widen(b[i]));
}
