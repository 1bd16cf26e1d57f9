// kspec: op=scaled_matmul args=a,b,a_scale,b_scale,bias,y,m,n,k grid=cdiv(m*n,64) block=64
#include <cuda_fp8.h>
using Byte = __nv_fp8_e4m3;

extern "C" __global__ void scaled_matmul(const Byte* a, const Byte* b, const float* a_scale, const float* b_scale, const T* bias,
                                         T* y, int m, int n, int k) {
    const long long at = blockIdx.x * 64LL + threadIdx.x, i = at / n, j = at % n;
    if (i >= m) return;
    float sum = 0;
    for (int l = 0; l < k; l++) sum += float(a[i * k + l]) * float(b[j * k + l]);
    y[at] = T(a_scale[i] * (b_scale[j] * sum) + float(bias[j]));
}
