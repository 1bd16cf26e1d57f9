// Softmax with a grid sized for the GPU, not for the tensor.
//
// Each block stays on its SM and strides over the tiles, so any grid gives the same answer. It adds
// in the order of softmax_tiled.cu: at the same TILE the two agree bit for bit.
//
// kspec: op=softmax args=x,y,rows,cols grid=min(cdiv(rows,TILE),4*sms) block=256 TILE=4,16
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "softmax_tile.cuh"

extern "C" __global__ void softmax_persistent(const T* __restrict__ x, T* __restrict__ y, int rows, int cols) {
    const int tiles = (rows + TILE - 1) / TILE;
    for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x) softmax_tile(x, y, rows, cols, tile);
}
