// kspec: op=rmsnorm args=y,x,weight,eps,cols eps=1e-6 grid=rows block=min(1024,cdiv(cols/8,32)*32) dtypes=bfloat16 where=cols%8==0
#include <cuda_bf16.h>
#include <cstdint>

struct __align__(16) bf16x8 { __nv_bfloat16 data[8]; };

__global__ void __launch_bounds__(1024) rms_norm_kernel(bf16x8* __restrict__ out, const bf16x8* __restrict__ input, const bf16x8* __restrict__ weight, const float epsilon, const int hidden_size) {
  __shared__ float warp_sums[32];
  __shared__ float s_scale;
  const int vecs = hidden_size / 8;
  const int64_t offset = static_cast<int64_t>(blockIdx.x) * vecs;

  float variance = 0.0f;
  for (int idx = threadIdx.x; idx < vecs; idx += blockDim.x) {
    const bf16x8 v = input[offset + idx];
    for (int j = 0; j < 8; j++) {
      const float f = __bfloat162float(v.data[j]);
      variance += f * f;
    }
  }
  for (int m = 16; m > 0; m >>= 1) variance += __shfl_xor_sync(0xffffffff, variance, m);
  if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = variance;
  __syncthreads();
  if (threadIdx.x < 32) {
    variance = threadIdx.x < blockDim.x / 32 ? warp_sums[threadIdx.x] : 0.0f;
    for (int m = 16; m > 0; m >>= 1) variance += __shfl_xor_sync(0xffffffff, variance, m);
    if (threadIdx.x == 0) s_scale = rsqrtf(variance / hidden_size + epsilon);
  }
  __syncthreads();

  for (int idx = threadIdx.x; idx < vecs; idx += blockDim.x) {
    bf16x8 v = input[offset + idx];
    const bf16x8 w = weight[idx];
    for (int j = 0; j < 8; j++) {
      const __nv_bfloat16 normed = __float2bfloat16(__bfloat162float(v.data[j]) * s_scale);
      v.data[j] = __float2bfloat16(__bfloat162float(normed) * __bfloat162float(w.data[j]));
    }
    out[offset + idx] = v;
  }
}
