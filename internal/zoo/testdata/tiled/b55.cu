// kspec: op=matmul args=a,b,y,m,n,k grid=cdiv(m,128)*cdiv(n,128) block=256 dtypes=float32 where=n%4==0&&k%4==0
#define LD4(p) (*reinterpret_cast<const float4*>(p))
#define ST4(p) (*reinterpret_cast<float4*>(p))

__global__ void __launch_bounds__(256) sgemm_128x128(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int m, int n, int k) {
    __shared__ __align__(16) float sa[8][132];
    __shared__ __align__(16) float sb[8][128];
    const int tid = threadIdx.x, tx = tid & 15, ty = tid >> 4;
    const int nb = (n + 127) >> 7;
    const int m0 = (blockIdx.x / nb) << 7, n0 = (blockIdx.x % nb) << 7;
    const int am = tid >> 1, ak = (tid & 1) << 2;
    const int bk = tid >> 5, bn = (tid & 31) << 2;

    float acc[8][8] = {};
    for (int k0 = 0; k0 < k; k0 += 8) {
        float4 va = make_float4(0, 0, 0, 0), vb = va;
        if (m0 + am < m && k0 + ak < k) va = LD4(a + (long long)(m0 + am) * k + k0 + ak);
        if (k0 + bk < k && n0 + bn < n) vb = LD4(b + (long long)(k0 + bk) * n + n0 + bn);
        __syncthreads();
        sa[ak][am] = va.x; sa[ak + 1][am] = va.y; sa[ak + 2][am] = va.z; sa[ak + 3][am] = va.w;
        ST4(&sb[bk][bn]) = vb;
        __syncthreads();
#pragma unroll
        for (int p = 0; p < 8; p++) {
            __align__(16) float ra[8], rb[8];
            ST4(ra) = LD4(&sa[p][ty * 4]); ST4(ra + 4) = LD4(&sa[p][64 + ty * 4]);
            ST4(rb) = LD4(&sb[p][tx * 4]); ST4(rb + 4) = LD4(&sb[p][64 + tx * 4]);
#pragma unroll
            for (int i = 0; i < 8; i++)
#pragma unroll
                for (int j = 0; j < 8; j++) acc[i][j] = fmaf(ra[i], rb[j], acc[i][j]);
        }
    }
#pragma unroll
    for (int i = 0; i < 8; i++) {
        const int r = m0 + (i >> 2) * 64 + ty * 4 + (i & 3);
#pragma unroll
        for (int h = 0; h < 2; h++) {
            const int col = n0 + h * 64 + tx * 4;
            if (r < m && col < n)
                ST4(c + (long long)r * n + col) = make_float4(acc[i][h * 4], acc[i][h * 4 + 1], acc[i][h * 4 + 2], acc[i][h * 4 + 3]);
        }
    }
}
