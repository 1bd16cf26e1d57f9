// kspec: op=matmul args=m,n,k,alpha,a,b,beta,c inplace=c grid=[n/64,m/64] block=512 dtypes=float32
// where=m%64==0&&n%64==0&&k%8==0&&m<=32768&&n<=32768&&k<=32768
constexpr int BM = 64, BN = 64, BK = 8, TM = 8;

__global__ void sgemm_1d_blocktile(int M, int N, int K, float alpha, const float* A, const float* B, float beta, float* C) {
  __shared__ float As[BM * BK];
  __shared__ float Bs[BK * BN];

  const int threadCol = threadIdx.x % BN, threadRow = threadIdx.x / BN;
  A += blockIdx.y * BM * K;
  B += blockIdx.x * BN;
  C += blockIdx.y * BM * N + blockIdx.x * BN;

  const int innerColA = threadIdx.x % BK, innerRowA = threadIdx.x / BK;
  float results[TM] = {0.0f};

  for (int bk = 0; bk < K; bk += BK) {
    As[innerRowA * BK + innerColA] = A[innerRowA * K + innerColA];
    Bs[threadRow * BN + threadCol] = B[threadRow * N + threadCol];
    __syncthreads();
    A += BK;
    B += BK * N;
    for (int d = 0; d < BK; ++d) {
      float b = Bs[d * BN + threadCol];
      for (int r = 0; r < TM; ++r) results[r] += As[(threadRow * TM + r) * BK + d] * b;
    }
    __syncthreads();
  }
  for (int r = 0; r < TM; ++r) {
    int at = (threadRow * TM + r) * N + threadCol;
    C[at] = alpha * results[r] + beta * C[at];
  }
}
