// y = the position of the lowest set bit of a, counted from 1, or 0 if a is 0.
//
// The work is done by a device library. The compiler's own, libdevice, is the default, and
// library/bits.cu can be given in its place.
//
// kspec: op=ffs args=a,y,n grid=cdiv(n,BLOCK) block=BLOCK BLOCK=128 dtypes=int32
extern "C" __device__ int __nv_ffs(int bits);

extern "C" __global__ void elementwise_ffs(const int* a, int* y, long long n) {
    const long long i = (long long)blockIdx.x * BLOCK + threadIdx.x;
    if (i < n) y[i] = __nv_ffs(a[i]);
}
