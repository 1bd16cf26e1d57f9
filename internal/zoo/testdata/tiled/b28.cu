// kspec: op=rmsnorm args=x,weight,y,rows,cols,eps grid=cdiv(rows,20) block=160 dtypes=float16 where=cols<=256
#include <cuda_fp16.h>

// Per-head QK norm: head_dim is small, so a group of 8 lanes takes a head.
__global__ void qk_norm(const __half* __restrict__ q, const __half* __restrict__ scale, __half* __restrict__ out, unsigned heads, unsigned head_dim, float eps) {
  const unsigned sub = threadIdx.x & 7;
  const unsigned head = blockIdx.x * 20 + (threadIdx.x >> 3);
  if (head >= heads) return;
  const unsigned group_mask = 0xffu << (threadIdx.x & 24);
  const unsigned long long start = 1ull * head * head_dim;

  float energy = 0;
  for (unsigned d = sub; d < head_dim; d += 8) {
    const float v = __half2float(q[start + d]);
    energy += v * v;
  }
  energy += __shfl_xor_sync(group_mask, energy, 4, 8);
  energy += __shfl_xor_sync(group_mask, energy, 2, 8);
  energy += __shfl_xor_sync(group_mask, energy, 1, 8);

  const float k = rsqrtf(energy / head_dim + eps);
  for (unsigned d = sub; d < head_dim; d += 8) out[start + d] = __float2half_rn(__half2float(q[start + d]) * k * __half2float(scale[d]));
}
