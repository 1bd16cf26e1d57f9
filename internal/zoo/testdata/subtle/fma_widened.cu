// kspec: op=fma args=a,b,c,y,n grid=min(cdiv(n,256),2048) block=256 dtypes=float32
#include <cuda_fp16.h>
#include <cuda_bf16.h>

typedef long long i64;

extern "C" __global__ void fma_widened(const T* a, const T* b, const T* c, T* y, i64 n) {
    for (i64 i = blockIdx.x * 256ll + threadIdx.x; i < n; i += gridDim.x * 256ll) {
        const double product = (double)a[i] * (double)b[i];
        y[i] = (float)(product + (double)c[i]);
    }
}
