// kspec: op=transpose args=x,y,rows,cols grid=[cdiv(cols,32),min(cdiv(rows,32),512)] block=[32,8] dtypes=float16
#include <cuda_fp16.h>

__global__ void TransposeTall(const __half* __restrict__ in, __half* __restrict__ out, int num_rows, int num_cols) {
  __shared__ __half smem[32][34];
  const int col_base = blockIdx.x * 32;

  for (int row_base = blockIdx.y * 32; row_base < num_rows; row_base += gridDim.y * 32) {
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const int r = threadIdx.y + 8 * k, c = threadIdx.x;
      if (row_base + r < num_rows && col_base + c < num_cols)
        smem[r][c] = in[static_cast<size_t>(row_base + r) * num_cols + col_base + c];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const int c = threadIdx.y + 8 * k, r = threadIdx.x;
      if (row_base + r < num_rows && col_base + c < num_cols)
        out[static_cast<size_t>(col_base + c) * num_rows + row_base + r] = smem[r][c];
    }
  }
}
