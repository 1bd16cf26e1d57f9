// WRONG on purpose: an add that never writes the last element.
//
// kspec: op=add args=a,b,y,n grid=cdiv(n,128) block=128 dtypes=float32
extern "C" __global__ void unwritten_output(const float* a, const float* b, float* y, long long n) {
    const long long i = blockIdx.x * 128LL + threadIdx.x;
    if (i < n - 1) y[i] = a[i] + b[i];
}
