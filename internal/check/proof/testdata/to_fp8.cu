// kspec: ref="clamp(x*scale, -448, 448)" scale=1.5 args=x,y:e4m3,n,scale grid=cdiv(n,256) block=256
#include <cuda_fp8.h>

extern "C" __global__ void to_fp8(const T* x, __nv_fp8_e4m3* y, long long n, float scale) {
    const long long i = blockIdx.x * 256LL + threadIdx.x;
    if (i < n) y[i] = __nv_fp8_e4m3(float(x[i]) * scale);
}
