// kspec: op=matmul args=a,b,y,m,n,k grid=cdiv(m,64)*cdiv(n,64) block=256 dtypes=float16
#include <cuda_fp16.h>

constexpr int BLOCK_M = 64, BLOCK_N = 64, BLOCK_K = 16, GROUP_M = 8;

__device__ inline int2 tile_of(int pid, int num_pid_m, int num_pid_n) {
  const int group_m = min(num_pid_m, GROUP_M);
  const int in_group = group_m * num_pid_n;
  const int first_m = pid / in_group * group_m;
  const int rem = pid % in_group;
  return make_int2(first_m + rem % group_m, rem / group_m);
}

__global__ void hgemm_grouped(const half* __restrict__ A, const half* __restrict__ B, half* __restrict__ C, int M, int N, int K) {
  __shared__ float As[BLOCK_K][BLOCK_M + 1], Bs[BLOCK_K][BLOCK_N];
  const int2 t = tile_of(blockIdx.x, (M + BLOCK_M - 1) / BLOCK_M, (N + BLOCK_N - 1) / BLOCK_N);
  const int off_m = t.x * BLOCK_M, off_n = t.y * BLOCK_N;
  const int tm = threadIdx.x / 16 * 4, tn = threadIdx.x % 16 * 4;

  float acc[4][4] = {};
  for (int off_k = 0; off_k < K; off_k += BLOCK_K) {
    for (int e = threadIdx.x; e < BLOCK_M * BLOCK_K; e += 256) {
      const int r = e / BLOCK_K, p = e % BLOCK_K;
      As[p][r] = off_m + r < M && off_k + p < K ? __half2float(A[size_t(off_m + r) * K + off_k + p]) : 0.f;
    }
    for (int e = threadIdx.x; e < BLOCK_K * BLOCK_N; e += 256) {
      const int p = e / BLOCK_N, c = e % BLOCK_N;
      Bs[p][c] = off_k + p < K && off_n + c < N ? __half2float(B[size_t(off_k + p) * N + off_n + c]) : 0.f;
    }
    __syncthreads();
    for (int p = 0; p < BLOCK_K; ++p)
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) acc[i][j] += As[p][tm + i] * Bs[p][tn + j];
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j)
      if (off_m + tm + i < M && off_n + tn + j < N) C[size_t(off_m + tm + i) * N + off_n + tn + j] = __float2half(acc[i][j]);
}
