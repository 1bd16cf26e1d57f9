// kspec: op=row_sum args=x,y,rows,cols,x.stride0 grid=cdiv(rows,4) block=128 dtypes=float32
#include <cstdint>

__global__ void sum_last_dim(const float* __restrict__ in, float* __restrict__ out, int rows, int cols, int64_t ld) {
  const int row = blockIdx.x * 4 + (threadIdx.x >> 5), lane = threadIdx.x & 31;
  if (row >= rows) return;
  const float* p = in + row * ld;

  const int head = min(cols, int((16 - reinterpret_cast<uintptr_t>(p) % 16) % 16 / 4));
  const int quads = (cols - head) / 4, done = head + quads * 4;
  float s = lane < head ? p[lane] : 0.f;
  const float4* body = reinterpret_cast<const float4*>(p + head);
  for (int i = lane; i < quads; i += 32) {
    const float4 v = body[i];
    s += (v.x + v.y) + (v.z + v.w);
  }
  if (done + lane < cols) s += p[done + lane];

  for (int d = 16; d > 0; d >>= 1) s += __shfl_down_sync(0xffffffffu, s, d);
  if (lane == 0) out[row] = s;
}
