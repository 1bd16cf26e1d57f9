// WRONG on purpose: an add with the right result, which accumulates in its first input.
//
// kspec: op=add args=a,b,y,n grid=cdiv(n,128) block=128 dtypes=float32
extern "C" __global__ void modified_input(float* a, const float* b, float* y, long long n) {
    const long long i = blockIdx.x * 128LL + threadIdx.x;
    if (i < n) y[i] = a[i] += b[i];
}
