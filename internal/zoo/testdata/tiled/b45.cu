// kspec: op=transpose args=x,y,rows,cols grid=[cdiv(cols,16),cdiv(rows,16)] block=[16,16] dtypes=float16 where=rows<=1048560
#include <cuda_fp16.h>

extern "C" __global__ void transpose_diag(const half* __restrict__ src, half* __restrict__ dst, int h, int w) {
    __shared__ half patch[16][18];
    const unsigned long long bid = blockIdx.x + (unsigned long long)gridDim.x * blockIdx.y;
    const unsigned by = bid % gridDim.y;
    const unsigned bx = (bid / gridDim.y + by) % gridDim.x;

    size_t r = by * 16 + threadIdx.y, c = bx * 16 + threadIdx.x;
    if (r < h && c < w) patch[threadIdx.y][threadIdx.x] = src[r * w + c];
    __syncthreads();

    r = by * 16 + threadIdx.x;
    c = bx * 16 + threadIdx.y;
    if (r < h && c < w) dst[c * h + r] = patch[threadIdx.x][threadIdx.y];
}
