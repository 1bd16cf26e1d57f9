// kspec: op=matmul args=a,a.stride0,b,b.stride0,y,y.stride0,m,n,k grid=min(sms,cdiv(m,48)*cdiv(n,48)) block=256 dtypes=bfloat16
#include <cuda_bf16.h>
using bf16 = __nv_bfloat16;
using i64 = long long;

constexpr int BLK = 48, DEPTH = 16, GROUP = 3;

__global__ void persistent_gemm(const bf16* A, i64 lda, const bf16* B, i64 ldb, bf16* C, i64 ldc, int M, int N, int K) {
  __shared__ bf16 a_tile[BLK][DEPTH + 2];
  __shared__ bf16 b_tile[DEPTH][BLK];
  const i64 num_m = (M + BLK - 1) / BLK, num_n = (N + BLK - 1) / BLK;
  const int tx = threadIdx.x % 16, ty = threadIdx.x / 16;
  const bf16 zero = __float2bfloat16(0.f);

  for (i64 t = blockIdx.x; t < num_m * num_n; t += gridDim.x) {
    const i64 first = t / (GROUP * num_n) * GROUP, local = t % (GROUP * num_n);
    const i64 height = min(num_m - first, (i64)GROUP);
    const i64 m0 = (first + local % height) * BLK, n0 = local / height * BLK;

    float acc[3][3] = {};
    for (int k0 = 0; k0 < K; k0 += DEPTH) {
      for (int s = 0; s < BLK; s += 16) {
        a_tile[ty + s][tx] = (m0 + ty + s < M && k0 + tx < K) ? A[(m0 + ty + s) * lda + k0 + tx] : zero;
        b_tile[ty][tx + s] = (k0 + ty < K && n0 + tx + s < N) ? B[(k0 + ty) * ldb + n0 + tx + s] : zero;
      }
      __syncthreads();
      for (int p = 0; p < DEPTH; ++p)
        for (int i = 0; i < 3; ++i)
          for (int j = 0; j < 3; ++j) acc[i][j] += __bfloat162float(a_tile[ty + 16 * i][p]) * __bfloat162float(b_tile[p][tx + 16 * j]);
      __syncthreads();
    }
    for (int i = 0; i < 3; ++i)
      for (int j = 0; j < 3; ++j) {
        const i64 r = m0 + ty + 16 * i, c = n0 + tx + 16 * j;
        if (r < M && c < N) C[r * ldc + c] = __float2bfloat16(acc[i][j]);
      }
  }
}
