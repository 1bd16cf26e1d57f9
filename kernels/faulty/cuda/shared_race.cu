// WRONG on purpose: an add whose sums pass through shared memory with a barrier missing.
// Each thread stores the sum that a thread of another warp computed. A GPU may well get it right.
//
// kspec: op=add args=a,b,y,n grid=cdiv(n,128) block=128 dtypes=float32
extern "C" __global__ void shared_race(const float* a, const float* b, float* y, long long n) {
    __shared__ float sums[128];
    const long long start = blockIdx.x * 128LL;
    const int mine = threadIdx.x, other = 127 - mine;

    sums[mine] = 0;
    __syncthreads();
    if (start + mine < n) sums[mine] = a[start + mine] + b[start + mine];
    // A __syncthreads() belongs here.
    if (start + other < n) y[start + other] = sums[other];
}
