// kspec: op=transpose args=x,y,rows/4,cols/4,x.stride0/4,y.stride0/4 grid=cdiv((rows/4)*(cols/4),128) block=128 dtypes=float32
// where=rows%4==0&&cols%4==0&&x.stride0%4==0&&y.stride0%4==0&&x.offset%4==0&&y.offset%4==0
#include <cstdint>

__global__ void transpose_4x4(const float4* __restrict__ in, float4* __restrict__ out, int64_t rows4, int64_t cols4, int64_t in_pitch, int64_t out_pitch) {
  const int64_t id = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (id >= rows4 * cols4) return;
  const int64_t br = id / cols4, bc = id - br * cols4;

  in += 4 * br * in_pitch + bc;
  const float4 a = in[0], b = in[in_pitch], c = in[2 * in_pitch], d = in[3 * in_pitch];
  out += 4 * bc * out_pitch + br;
  out[0] = make_float4(a.x, b.x, c.x, d.x);
  out[out_pitch] = make_float4(a.y, b.y, c.y, d.y);
  out[2 * out_pitch] = make_float4(a.z, b.z, c.z, d.z);
  out[3 * out_pitch] = make_float4(a.w, b.w, c.w, d.w);
}
