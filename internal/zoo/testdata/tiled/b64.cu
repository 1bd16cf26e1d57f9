// kspec: op=transpose args=x,y,rows,cols grid=cdiv(rows,32)*cdiv(cols,32) block=128 dtypes=float16,bfloat16 kernel=transpose16<T>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

template <typename Elem>
__global__ void transpose16(const Elem* __restrict__ input, Elem* __restrict__ output, int rows, int cols) {
  static_assert(sizeof(Elem) == 2, "16-bit types only");
  __shared__ __half block[32][34];
  const int row_tiles = (rows + 31) >> 5;
  const size_t top = (blockIdx.x % row_tiles) << 5, left = (blockIdx.x / row_tiles) << 5;
  const int lane = threadIdx.x & 31, strip = (threadIdx.x >> 5) * 8;

  for (int s = strip; s < strip + 8; ++s)
    if (top + s < rows && left + lane < cols) block[s][lane] = static_cast<float>(input[(top + s) * cols + left + lane]);
  __syncthreads();
  for (int s = strip; s < strip + 8; ++s)
    if (left + s < cols && top + lane < rows) output[(left + s) * rows + top + lane] = static_cast<float>(block[lane][s]);
}
