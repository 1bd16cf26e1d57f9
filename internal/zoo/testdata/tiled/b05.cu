// kspec: op=matmul args=a,b,y,m,n,k grid=[cdiv(n,48),cdiv(m,96)] block=[8,16] dtypes=float32 where=m<=4000000
constexpr int MT = 96, NT = 48, KT = 8, R = 6;

template <bool CheckM, bool CheckN>
__device__ __forceinline__ void write_back(float* C, const float (&acc)[R][R], int row, int col, int M, int N) {
#pragma unroll
  for (int i = 0; i < R; ++i) {
    if (CheckM && row + i >= M) break;
#pragma unroll
    for (int j = 0; j < R; ++j)
      if (!CheckN || col + j < N) C[static_cast<size_t>(row + i) * N + col + j] = acc[i][j];
  }
}

__global__ void gemm_6x6(const float* __restrict__ A, const float* __restrict__ B, float* __restrict__ C, int M, int N, int K) {
  __shared__ float As[KT][MT + 1], Bs[KT][NT];
  const int tid = threadIdx.y * 8 + threadIdx.x;
  const int m0 = blockIdx.y * MT, n0 = blockIdx.x * NT;

  float acc[R][R] = {};
  for (int k0 = 0; k0 < K; k0 += KT) {
    for (int e = tid; e < MT * KT; e += 128) {
      const int r = m0 + e / KT, p = k0 + e % KT;
      As[e % KT][e / KT] = r < M && p < K ? A[static_cast<size_t>(r) * K + p] : 0.f;
    }
    for (int e = tid; e < KT * NT; e += 128) {
      const int p = k0 + e / NT, c = n0 + e % NT;
      Bs[e / NT][e % NT] = p < K && c < N ? B[static_cast<size_t>(p) * N + c] : 0.f;
    }
    __syncthreads();
    for (int p = 0; p < KT; ++p)
#pragma unroll
      for (int i = 0; i < R; ++i)
#pragma unroll
        for (int j = 0; j < R; ++j) acc[i][j] += As[p][threadIdx.y * R + i] * Bs[p][threadIdx.x * R + j];
    __syncthreads();
  }

  const int row = m0 + threadIdx.y * R, col = n0 + threadIdx.x * R;
  if (m0 + MT > M) write_back<true, false>(C, acc, row, col, M, N);
  else if (n0 + NT > N) write_back<false, true>(C, acc, row, col, M, N);
  else write_back<false, false>(C, acc, row, col, M, N);
}
