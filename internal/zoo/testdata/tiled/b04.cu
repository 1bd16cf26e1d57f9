// kspec: op=matmul args=a,b,y,m,n,k,a.stride0,b.stride0,y.stride0 grid=[cdiv(m,16),cdiv(n,32)] block=[16,16] dtypes=bfloat16 where=n<=2000000
#include <cuda_bf16.h>
#include <cstdint>
typedef __nv_bfloat16 bf16_t;

__global__ void bgemm_ld(const bf16_t* a, const bf16_t* b, bf16_t* c, int m, int n, int k, int lda, int ldb, int ldc) {
  __shared__ float a_s[16][16];
  __shared__ float b_s[16][32];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int64_t row = blockIdx.x * 16 + ty;
  const int col = blockIdx.y * 32 + tx;
  const int k_main = k & ~15;
  float lo = 0.f, hi = 0.f;

  for (int64_t p0 = 0; p0 < k_main; p0 += 16) {
    const bf16_t* b_row = b + (p0 + ty) * ldb;
    a_s[ty][tx] = row < m ? __bfloat162float(a[row * lda + p0 + tx]) : 0.f;
    b_s[ty][tx] = col < n ? __bfloat162float(b_row[col]) : 0.f;
    b_s[ty][tx + 16] = col + 16 < n ? __bfloat162float(b_row[col + 16]) : 0.f;
    __syncthreads();
#pragma unroll
    for (int p = 0; p < 16; ++p) {
      lo += a_s[ty][p] * b_s[p][tx];
      hi += a_s[ty][p] * b_s[p][tx + 16];
    }
    __syncthreads();
  }
  if (row >= m) return;

  const bf16_t* b_rest = b + int64_t(k_main) * ldb;
  for (int p = k_main; p < k; ++p, b_rest += n) {
    const float av = __bfloat162float(a[row * lda + p]);
    if (col < n) lo += av * __bfloat162float(b_rest[col]);
    if (col + 16 < n) hi += av * __bfloat162float(b_rest[col + 16]);
  }
  if (col < n) c[row * ldc + col] = __float2bfloat16(lo);
  if (col + 16 < n) c[row * ldc + col + 16] = __float2bfloat16(hi);
}
