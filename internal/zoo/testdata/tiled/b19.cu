// kspec: op=matmul args=a,b,c,y,m,n,k,alpha,beta grid=[m/64,n/64] block=128 dtypes=float32 kernel=warptile_gemm<64,64,16,32,32>
// where=m%64==0&&n%64==0&&k%16==0&&n/64<=65535
template <int BM, int BN, int BK, int WM, int WN>
__global__ void warptile_gemm(const float* A, const float* B, const float* C, float* D, int M, int N, int K, float alpha, float beta) {
  constexpr int THREADS = 32 * (BM / WM) * (BN / WN), TM = WM / 4, TN = WN / 8;
  static_assert(TN == 4, "the epilogue stores one float4 a row");
  __shared__ __align__(16) float As[BK][BM];
  __shared__ __align__(16) float Bs[BK][BN];

  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const int r0 = warp / (BN / WN) * WM + lane / 8 * TM;
  const int c0 = warp % (BN / WN) * WN + lane % 8 * TN;
  const size_t bm = (size_t)blockIdx.x * BM, bn = (size_t)blockIdx.y * BN;

  float acc[TM][TN] = {};
  for (int kb = 0; kb < K; kb += BK) {
    for (int v = threadIdx.x; v < BM * BK / 4; v += THREADS) {
      const int r = v / (BK / 4), c = v % (BK / 4) * 4;
      const float4 t = *reinterpret_cast<const float4*>(&A[(bm + r) * K + kb + c]);
      As[c][r] = t.x; As[c + 1][r] = t.y; As[c + 2][r] = t.z; As[c + 3][r] = t.w;
    }
    for (int v = threadIdx.x; v < BK * BN / 4; v += THREADS) {
      const int r = v / (BN / 4), c = v % (BN / 4) * 4;
      *reinterpret_cast<float4*>(&Bs[r][c]) = *reinterpret_cast<const float4*>(&B[(size_t)(kb + r) * N + bn + c]);
    }
    __syncthreads();
#pragma unroll 4
    for (int p = 0; p < BK; ++p)
      for (int i = 0; i < TM; ++i)
        for (int j = 0; j < TN; ++j) acc[i][j] += As[p][r0 + i] * Bs[p][c0 + j];
    __syncthreads();
  }
  for (int i = 0; i < TM; ++i) {
    const size_t at = (bm + r0 + i) * N + bn + c0;
    float4 t = *reinterpret_cast<const float4*>(C + at);
    t.x = alpha * acc[i][0] + beta * t.x;
    t.y = alpha * acc[i][1] + beta * t.y;
    t.z = alpha * acc[i][2] + beta * t.z;
    t.w = alpha * acc[i][3] + beta * t.w;
    *reinterpret_cast<float4*>(D + at) = t;
  }
}
