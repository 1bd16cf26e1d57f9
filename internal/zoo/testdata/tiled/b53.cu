// kspec: op=matmul_nt args=a,b,y,m,n,k grid=cdiv(m,8)*cdiv(n,16) block=[16,8] dtypes=bfloat16
#include <cuda_bf16.h>

constexpr int KC = 256, MR = 8, NR = 16;

__device__ void panel_product(const __nv_bfloat16* A, const __nv_bfloat16* B, __nv_bfloat16* C, size_t K, size_t N, int mr, int nr, int kc, bool accumulate) {
  __shared__ __nv_bfloat16 Ap[MR][KC + 2], Bp[NR][KC + 2];
  const int tid = threadIdx.y * NR + threadIdx.x;
  for (int r = 0; r < mr; ++r)
    for (int p = tid; p < kc; p += MR * NR) Ap[r][p] = A[r * K + p];
  for (int r = 0; r < nr; ++r)
    for (int p = tid; p < kc; p += MR * NR) Bp[r][p] = B[r * K + p];
  __syncthreads();

  if (threadIdx.y < mr && threadIdx.x < nr) {
    __nv_bfloat16& c = C[threadIdx.y * N + threadIdx.x];
    float acc = accumulate ? __bfloat162float(c) : 0.f;
    for (int p = 0; p < kc; ++p) acc += __bfloat162float(Ap[threadIdx.y][p]) * __bfloat162float(Bp[threadIdx.x][p]);
    c = __float2bfloat16(acc);
  }
  __syncthreads();
}

__global__ void gemm_panels(const __nv_bfloat16* A, const __nv_bfloat16* B, __nv_bfloat16* C, int M, int N, int K) {
  const int nblocks = (N + NR - 1) / NR;
  const int ic = blockIdx.x / nblocks * MR, jc = blockIdx.x % nblocks * NR;
  for (int pc = 0; pc < K; pc += KC)
    panel_product(A + size_t(ic) * K + pc, B + size_t(jc) * K + pc, C + size_t(ic) * N + jc, K, N,
                  min(MR, M - ic), min(NR, N - jc), min(KC, K - pc), pc > 0);
}
