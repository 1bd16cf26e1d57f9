// C = A B^T through the wmma API, at ragged sizes.
//
// kspec: op=matmul_nt args=a,b,y:float32,m,n,k grid=[cdiv(n,64),cdiv(m,64)] block=128 dtypes=float16 FAULT=0
//   where=m<=32768&&n<=32768&&k<=32768
#include <mma.h>
using namespace nvcuda::wmma;

__global__ void gemm(const half* a, const half* b, float* c, int m, int n, int k) {
  __shared__ __align__(32) half as[64][40], bs[64][40];
  __shared__ __align__(32) float cs[64][68];
  int warp = threadIdx.x / 32, wr = warp / 2 * 32, wc = warp % 2 * 32, r0 = blockIdx.y * 64, c0 = blockIdx.x * 64;
  fragment<accumulator, 16, 16, 16, float> acc[2][2];
  for (int t = 0; t < 4; t++) fill_fragment(acc[t / 2][t % 2], 0.f);
  for (int k0 = 0; k0 < k; k0 += 32) {
    for (int i = threadIdx.x; i < 64 * 32; i += 128) {
      int r = i / 32, j = i % 32;
      as[r][j] = r0 + r < m && (FAULT == 2 || k0 + j < k) ? a[(r0 + r) * k + k0 + j] : half(0.f);
      if (c0 + r < n && k0 + j < k) bs[r][j] = b[(c0 + r) * k + k0 + j];
      else if (FAULT != 3) bs[r][j] = 0.f;
    }
    __syncthreads();
    for (int kk = 0; kk < 32; kk += 16)
      for (int t = 0; t < 4; t++) {
        fragment<matrix_a, 16, 16, 16, half, row_major> fa;
        fragment<matrix_b, 16, 16, 16, half, col_major> fb;
        load_matrix_sync(fa, &as[wr + t / 2 * 16][kk], 40);
        load_matrix_sync(fb, &bs[wc + t % 2 * 16][kk], 40);
        mma_sync(acc[t / 2][t % 2], fa, fb, acc[t / 2][t % 2]);
      }
    if (FAULT != 1) __syncthreads();
  }
  for (int t = 0; t < 4; t++) store_matrix_sync(&cs[wr + t / 2 * 16][wc + t % 2 * 16], acc[t / 2][t % 2], 68, mem_row_major);
  __syncthreads();
  for (int i = threadIdx.x; i < 64 * 64; i += 128)
    if (r0 + i / 64 < m && c0 + i % 64 < n) c[(r0 + i / 64) * n + c0 + i % 64] = cs[i / 64][i % 64];
}
