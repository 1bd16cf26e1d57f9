// kspec: op=matmul_nt args=y,a,b,m,n,k grid=n block=128 dtypes=bfloat16 where=m<=8&&k%8==0
#include <cuda_bf16.h>

struct alignas(16) Pack { __nv_bfloat16 v[8]; };
constexpr int MAX_BATCH = 8;

__global__ void decode_linear(__nv_bfloat16* out, const __nv_bfloat16* act, const __nv_bfloat16* weight, int batch, int n, int k) {
  __shared__ float red[MAX_BATCH][4];
  const size_t packs = k / 8;
  const Pack* w = reinterpret_cast<const Pack*>(weight) + blockIdx.x * packs;
  const Pack* x = reinterpret_cast<const Pack*>(act);

  float sum[MAX_BATCH] = {};
  for (size_t p = threadIdx.x; p < packs; p += 128) {
    const Pack wp = w[p];
#pragma unroll
    for (int b = 0; b < MAX_BATCH; ++b) {
      if (b < batch) {
        const Pack xp = x[b * packs + p];
#pragma unroll
        for (int e = 0; e < 8; ++e) sum[b] += __bfloat162float(xp.v[e]) * __bfloat162float(wp.v[e]);
      }
    }
  }
#pragma unroll
  for (int b = 0; b < MAX_BATCH; ++b) {
    for (int mask = 16; mask > 0; mask /= 2) sum[b] += __shfl_xor_sync(~0u, sum[b], mask);
    if (threadIdx.x % 32 == 0) red[b][threadIdx.x / 32] = sum[b];
  }
  __syncthreads();
  if (threadIdx.x < batch) {
    const float* r = red[threadIdx.x];
    out[size_t(threadIdx.x) * n + blockIdx.x] = __float2bfloat16((r[0] + r[1]) + (r[2] + r[3]));
  }
}
