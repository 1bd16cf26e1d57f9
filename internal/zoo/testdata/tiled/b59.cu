// kspec: op=matmul args=m,n,k,alpha,a,a.stride0,b,b.stride0,beta,c,c.stride0 inplace=c grid=cdiv(m,4)*cdiv(n,16) block=[16,4,3] dtypes=float32
#define SLICES 3

extern "C" __global__ void sgemm_sliced(int m, int n, int k, float alpha, const float* A, int lda, const float* B, int ldb, float beta, float* C, int ldc)
{
    __shared__ float part[SLICES][4][16];
    const int per_row = (n + 15) / 16;
    const long i = (long)(blockIdx.x / per_row) * 4 + threadIdx.y;
    const long j = (long)(blockIdx.x % per_row) * 16 + threadIdx.x;
    const bool valid = i < m && j < n;

    float s = 0.0f;
    if (valid && alpha != 0.0f) {
        const int span = (k + SLICES - 1) / SLICES;
        const int lo = threadIdx.z * span, hi = min(lo + span, k);
        for (long p = lo; p < hi; p++)
            s = fmaf(__ldg(A + i * lda + p), __ldg(B + p * ldb + j), s);
    }
    part[threadIdx.z][threadIdx.y][threadIdx.x] = s;
    __syncthreads();

    if (threadIdx.z != 0 || !valid)
        return;
    for (int z = 1; z < SLICES; z++)
        s += part[z][threadIdx.y][threadIdx.x];
    float* dst = C + i * ldc + j;
    *dst = (beta == 0.0f) ? alpha * s : alpha * s + beta * *dst;
}
