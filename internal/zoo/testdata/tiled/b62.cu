// kspec: op=matmul_nt args=m,n,k,alpha,a,b,beta,c inplace=c grid=[m/32,n/32] block=[32,8] dtypes=float32
// where=m%32==0&&n%32==0&&k%16==0&&n<=(1<<20)
extern "C" __global__ void sgemm_nt(int m, int n, int k, float alpha, const float* __restrict__ a, const float* __restrict__ b, float beta, float* __restrict__ c)
{
    if (m == 0 || n == 0 || alpha == 0.f) return;

    __shared__ float sa[32][17];
    __shared__ float sb[32][17];
    const int id = threadIdx.y * 32 + threadIdx.x;
    const int lr = id >> 4, lc = id & 15;
    const size_t ld = k;

    a += (blockIdx.x * 32 + lr) * ld + lc;
    b += (blockIdx.y * 32 + lr) * ld + lc;

    float rc[4] = {0.f, 0.f, 0.f, 0.f};
    for (int left = k; left > 0; left -= 16, a += 16, b += 16) {
        sa[lr][lc] = a[0];
        sa[lr + 16][lc] = a[16 * ld];
        sb[lr][lc] = b[0];
        sb[lr + 16][lc] = b[16 * ld];
        __syncthreads();
#pragma unroll
        for (int p = 0; p < 16; p++) {
            const float rb = sb[threadIdx.x][p];
#pragma unroll
            for (int i = 0; i < 4; i++) rc[i] += sa[threadIdx.y + 8 * i][p] * rb;
        }
        __syncthreads();
    }

    c += (size_t)(blockIdx.x * 32 + threadIdx.y) * n + blockIdx.y * 32 + threadIdx.x;
#pragma unroll
    for (int i = 0; i < 4; i++, c += 8 * (size_t)n) *c = alpha * rc[i] + beta * *c;
}
