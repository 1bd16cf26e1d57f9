// kspec: op=layernorm args=x,x.stride0,weight:float32,bias:float32,y,y.stride0,rows,cols,eps grid=cdiv(rows,4) block=[32,4] dtypes=float16
#include <cuda_fp16.h>
#include <cstdint>

struct Moments {
  float mean, m2, count;
  __device__ void push(float v) {
    count += 1.f;
    const float d = v - mean;
    mean += d / count;
    m2 += d * (v - mean);
  }
  __device__ void merge(float b_mean, float b_m2, float b_count) {
    if (b_count == 0.f) return;
    const float n = count + b_count, share = b_count / n, d = b_mean - mean;
    mean += d * share;
    m2 += b_m2 + d * d * count * share;
    count = n;
  }
};

__global__ void LayerNormWarpImpl(const half* x, int64_t ldx, const float* gamma, const float* beta, half* y, int64_t ldy, int rows, int cols, float epsilon) {
  const int64_t row = int64_t(blockIdx.x) * blockDim.y + threadIdx.y;
  if (row >= rows) return;
  x += row * ldx;
  y += row * ldy;

  Moments s{0.f, 0.f, 0.f};
  for (int c = threadIdx.x; c < cols; c += 32) s.push(__half2float(x[c]));
  for (int d = 16; d > 0; d /= 2) {
    const float m = __shfl_down_sync(~0u, s.mean, d), q = __shfl_down_sync(~0u, s.m2, d), n = __shfl_down_sync(~0u, s.count, d);
    s.merge(m, q, n);
  }
  const float mean = __shfl_sync(~0u, s.mean, 0);
  const float inv_std = rsqrtf(fmaxf(__shfl_sync(~0u, s.m2, 0) / cols, 0.f) + epsilon);
  for (int c = threadIdx.x; c < cols; c += 32) y[c] = __float2half((__half2float(x[c]) - mean) * inv_std * gamma[c] + beta[c]);
}
