// kspec: op=layernorm args=x,weight,bias,y,rows,cols eps=1e-6 grid=cdiv(rows,3) block=96 dtypes=bfloat16 where=cols<=768
#include <cuda_bf16.h>
constexpr int kPerLane = 24;

static __device__ __forceinline__ float all_reduce(float v) {
#pragma unroll
  for (int m = 1; m < 32; m *= 2) v += __shfl_xor_sync(0xffffffffu, v, m);
  return v;
}

extern "C" __global__ void vit_layernorm(const __nv_bfloat16* in, const __nv_bfloat16* g, const __nv_bfloat16* b, __nv_bfloat16* out, int tokens, int width) {
  const int lane = threadIdx.x % 32;
  const size_t token = blockIdx.x * 3 + threadIdx.x / 32;
  if (token >= tokens) return;

  float v[kPerLane], sum = 0.f;
#pragma unroll
  for (int i = 0; i < kPerLane; ++i) {
    const int c = i * 32 + lane;
    v[i] = c < width ? __bfloat162float(in[token * width + c]) : 0.f;
    sum += v[i];
  }
  const float mu = all_reduce(sum) / width;
  float sq = 0.f;
#pragma unroll
  for (int i = 0; i < kPerLane; ++i) {
    v[i] = i * 32 + lane < width ? v[i] - mu : 0.f;
    sq += v[i] * v[i];
  }
  const float rs = rsqrtf(all_reduce(sq) / width + 1e-6f);
#pragma unroll
  for (int i = 0; i < kPerLane; ++i) {
    const int c = i * 32 + lane;
    if (c < width) out[token * width + c] = __float2bfloat16(v[i] * rs * __bfloat162float(g[c]) + __bfloat162float(b[c]));
  }
}
