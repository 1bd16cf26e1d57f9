// Softmax with TILE rows for each block.
//
// Several threads share a row and read neighbouring columns, so a warp's accesses coalesce. They
// combine their maxima and sums through shared memory, at the price of a barrier for each step.
//
// kspec: op=softmax args=x,y,rows,cols grid=cdiv(rows,TILE) block=256 TILE=4,16
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "softmax_tile.cuh"

extern "C" __global__ void softmax_tiled(const T* __restrict__ x, T* __restrict__ y, int rows, int cols) {
    softmax_tile(x, y, rows, cols, blockIdx.x);
}
