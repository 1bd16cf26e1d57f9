// WRONG on purpose: an add that writes 4 TiB beyond its output, where no GPU has memory.
//
// kspec: op=add args=a,b,y,n grid=cdiv(n,128) block=128 dtypes=float32
extern "C" __global__ void wild_address(const float* a, const float* b, float* y, long long n) {
    const long long i = blockIdx.x * 128LL + threadIdx.x;
    if (i < n) y[i + (1LL << 40)] = a[i] + b[i];
}
