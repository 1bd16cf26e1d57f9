// kspec: op=row_sum args=x,y:float32,rows,cols grid=cdiv(rows,2) block=[32,2] dtypes=bfloat16
#include <cuda_bf16.h>
#include <cstdint>

constexpr int ILP = 8;
struct alignas(16) Chunk { __nv_bfloat16 val[ILP]; };

__global__ void ilp_row_reduce(const __nv_bfloat16* data, float* output, int batch, int size) {
  const int b = blockIdx.x * 2 + threadIdx.y;
  if (b >= batch) return;
  data += int64_t(b) * size;
  const int lane = threadIdx.x;
  float acc = 0.f;

  const int shift = (reinterpret_cast<uintptr_t>(data) % sizeof(Chunk)) / sizeof(__nv_bfloat16);
  if (shift > 0) {
    const int lead = ILP - shift;
    if (lane < lead) acc = __bfloat162float(data[lane]);
    data += lead;
    size -= lead;
  }
  const int chunks = size / ILP;
  for (int i = lane; i < chunks; i += 32) {
    const Chunk c = reinterpret_cast<const Chunk*>(data)[i];
#pragma unroll
    for (int j = 0; j < ILP; ++j) acc += __bfloat162float(c.val[j]);
  }
  for (int i = chunks * ILP + lane; i < size; i += 32) acc += __bfloat162float(data[i]);

  for (int o = 16; o > 0; o /= 2) acc += __shfl_down_sync(0xffffffff, acc, o);
  if (lane == 0) output[b] = acc;
}
