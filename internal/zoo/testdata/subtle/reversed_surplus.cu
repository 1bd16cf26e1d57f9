// kspec: op=add args=a,b,y,n grid=cdiv(n,256) block=256 where=n%4==0 dtypes=float32
#include "reduce.cuh"

extern "C" __global__ void add(const T* a, const T* b, T* y, long long n) {
    const long long i = n / 4 - 1 - (blockIdx.x * 256ll + threadIdx.x);
    if (i < 0) return;
    const float4 p = ((const float4*)a)[i], q = ((const float4*)b)[i];
    ((float4*)y)[i] = make_float4(p.x + q.x, p.y + q.y, p.z + q.z, p.w + q.w);
}
