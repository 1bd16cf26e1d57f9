// kspec: op=add args={a,1,n,b,0.5,7,y} grid=cdiv(n,128) block=128 dtypes=float32
#include "reduce.cuh"

struct Params {
    const T* a;
    bool enabled;
    long long n;
    const T* b;
    float half;
    int seven;
    T* y;
};

extern "C" __global__ void add(Params p) {
    const long long i = blockIdx.x * 128ll + threadIdx.x;
    if (i < p.n && p.enabled && p.half == 0.5f && p.seven == 7) p.y[i] = p.a[i] + p.b[i];
}
