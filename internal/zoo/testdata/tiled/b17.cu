// kspec: op=matmul_nt args=a,b,y,m,n,k,a.stride0,b.stride0 grid=cdiv(m,32)*cdiv(n,32) block=256 dtypes=float32
#include <cstdint>

__device__ __forceinline__ float4 load_quad(const float* base, int row, int rows, int ld, int col, int cols) {
    float4 v = {0.f, 0.f, 0.f, 0.f};
    if (row >= rows || col >= cols) return v;
    const float* p = base + (size_t)row * ld + col;
    if (col + 4 <= cols && (reinterpret_cast<uintptr_t>(p) & 15) == 0) return *reinterpret_cast<const float4*>(p);
    v.x = p[0];
    if (col + 1 < cols) v.y = p[1];
    if (col + 2 < cols) v.z = p[2];
    if (col + 3 < cols) v.w = p[3];
    return v;
}

__global__ void sgemm_nt_swizzle(const float* A, const float* B, float* C, int M, int N, int K, int lda, int ldb) {
    __shared__ float4 As[32][8], Bs[32][8];
    const unsigned across = (N + 31) / 32;
    const int m0 = blockIdx.x / across * 32, n0 = blockIdx.x % across * 32;
    const int lr = threadIdx.x >> 3, lq = threadIdx.x & 7;
    const int col = threadIdx.x & 31, row = (threadIdx.x >> 5) * 4;

    float acc[4] = {0.f, 0.f, 0.f, 0.f};
    for (int k0 = 0; k0 < K; k0 += 32) {
        As[lr][lq ^ (lr & 7)] = load_quad(A, m0 + lr, M, lda, k0 + lq * 4, K);
        Bs[lr][lq ^ (lr & 7)] = load_quad(B, n0 + lr, N, ldb, k0 + lq * 4, K);
        __syncthreads();
        for (int q = 0; q < 8; q++) {
            const float4 b = Bs[col][q ^ (col & 7)];
            for (int i = 0; i < 4; i++) {
                const float4 a = As[row + i][q ^ ((row + i) & 7)];
                acc[i] += a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
            }
        }
        __syncthreads();
    }
    for (int i = 0; i < 4; i++)
        if (m0 + row + i < M && n0 + col < N) C[(size_t)(m0 + row + i) * N + n0 + col] = acc[i];
}
