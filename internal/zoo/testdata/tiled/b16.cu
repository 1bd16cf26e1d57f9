// kspec: op=layernorm args=x,weight,bias,y,rows,cols,eps grid=cdiv(rows,8) block=256 dtypes=float32 where=cols%2==0
__global__ void fused_layer_norm(const float* __restrict__ input, const float* __restrict__ gamma, const float* __restrict__ beta, float* __restrict__ output, int m, int n, float eps) {
  const int row = blockIdx.x * 8 + threadIdx.x / 32, lane = threadIdx.x % 32;
  if (row >= m) return;
  const float2* in2 = reinterpret_cast<const float2*>(input + size_t(row) * n);
  float2* out2 = reinterpret_cast<float2*>(output + size_t(row) * n);

  float2 stats = {0.f, 0.f};
  for (int i = lane; i < n / 2; i += 32) {
    const float2 v = in2[i];
    stats.x += v.x + v.y;
    stats.y += v.x * v.x + v.y * v.y;
  }
  for (int mask = 16; mask > 0; mask >>= 1) {
    stats.x += __shfl_xor_sync(0xffffffff, stats.x, mask);
    stats.y += __shfl_xor_sync(0xffffffff, stats.y, mask);
  }
  const float mean = stats.x / n;
  const float inv = rsqrtf(fmaxf(stats.y / n - mean * mean, 0.f) + eps);

  for (int i = lane; i < n / 2; i += 32) {
    const float2 v = in2[i];
    const float2 g = reinterpret_cast<const float2*>(gamma)[i], b = reinterpret_cast<const float2*>(beta)[i];
    out2[i] = make_float2((v.x - mean) * inv * g.x + b.x, (v.y - mean) * inv * g.y + b.y);
  }
}
