// y = a * b + c, rounded once. A block of WARPS warps takes BLOCK elements, STEP at a time.
//
// kspec: op=fma args=a,b,c,y,n grid=cdiv(n,BLOCK) block=32*WARPS WARPS=4 BLOCK=256,1024 STEP=1,256 dtypes=float32,float64
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "elementwise.cuh"

extern "C" __global__ void __launch_bounds__(32 * WARPS)
    elementwise_fma(const T* a, const T* b, const T* c, T* y, long long n) {
    each_index<BLOCK, STEP>(n, [=](long long i) { y[i] = fma(a[i], b[i], c[i]); });
}
