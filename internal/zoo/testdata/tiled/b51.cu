// kspec: op=matmul args=a,b,c,m,n,k,alpha,beta inplace=c grid=cdiv(m,40)*cdiv(n,32) block=160 dtypes=float32
#define TILE_M 40
#define TILE_N 32
#define TILE_K 10

__device__ void store_row(float* dst, const float (&v)[4], int count, bool wide, float alpha, float beta) {
    if (wide) {
        float4 o = make_float4(alpha * v[0], alpha * v[1], alpha * v[2], alpha * v[3]);
        if (beta != 0.0f) {
            const float4 old = *(const float4*)dst;
            o.x += beta * old.x; o.y += beta * old.y; o.z += beta * old.z; o.w += beta * old.w;
        }
        *(float4*)dst = o;
        return;
    }
    for (int j = 0; j < 4; j++)
        if (j < count) dst[j] = beta != 0.0f ? alpha * v[j] + beta * dst[j] : v[j];
}

extern "C" __global__ void gemm_f32(const float* A, const float* B, float* C, int M, int N, int K, float alpha, float beta) {
    __shared__ float tA[TILE_M][TILE_K + 1];
    __shared__ float tB[TILE_K][TILE_N];
    const int gx = (N + TILE_N - 1) / TILE_N;
    const int i0 = blockIdx.x / gx * TILE_M, j0 = blockIdx.x % gx * TILE_N;
    const int ti = threadIdx.x / 8 * 2, tj = threadIdx.x % 8 * 4;
    float sum[2][4] = {};

    for (int k0 = 0; k0 < K; k0 += TILE_K) {
        for (int e = threadIdx.x; e < TILE_M * TILE_K; e += blockDim.x) {
            int i = i0 + e / TILE_K, p = k0 + e % TILE_K;
            tA[e / TILE_K][e % TILE_K] = (i < M && p < K) ? A[(size_t)i * K + p] : 0.0f;
        }
        for (int e = threadIdx.x; e < TILE_K * TILE_N; e += blockDim.x) {
            int p = k0 + e / TILE_N, j = j0 + e % TILE_N;
            tB[e / TILE_N][e % TILE_N] = (p < K && j < N) ? B[(size_t)p * N + j] : 0.0f;
        }
        __syncthreads();
        for (int p = 0; p < TILE_K; p++)
            for (int i = 0; i < 2; i++)
                for (int j = 0; j < 4; j++) sum[i][j] += tA[ti + i][p] * tB[p][tj + j];
        __syncthreads();
    }
    for (int i = 0; i < 2; i++)
        if (i0 + ti + i < M && j0 + tj < N)
            store_row(C + (size_t)(i0 + ti + i) * N + j0 + tj, sum[i], N - j0 - tj, N % 4 == 0, alpha, beta);
}
