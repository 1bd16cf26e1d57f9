// kspec: op=add args=a,b,y,n grid=min(cdiv(n,1024),8*sms) block=256
#include <cuda_fp16.h>
#include <cuda_bf16.h>

extern "C" __global__ void add(const T* a, const T* b, T* y, long long n) {
    const long long tiles = (long long)ceilf(n / 1024.0f);
    for (long long t = blockIdx.x; t < tiles; t += gridDim.x)
        for (int k = 0; k < 4; ++k) {
            const long long i = t * 1024 + k * 256 + threadIdx.x;
            if (i < n) y[i] = (T)((float)a[i] + (float)b[i]);
        }
}
