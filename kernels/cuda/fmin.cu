// y = fmin(a, b). A block of WARPS warps takes BLOCK elements, STEP at a time.
//
// kspec: op=fmin args=a,b,y,n grid=cdiv(n,BLOCK) block=32*WARPS WARPS=4 BLOCK=256,1024 STEP=1,256
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "elementwise.cuh"

extern "C" __global__ void __launch_bounds__(32 * WARPS) elementwise_fmin(const T* a, const T* b, T* y, long long n) {
    each_index<BLOCK, STEP>(n, [=](long long i) { y[i] = T(fminf(float(a[i]), float(b[i]))); });
}
