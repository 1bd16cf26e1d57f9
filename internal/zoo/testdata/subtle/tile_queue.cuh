// A matmul whose blocks draw tiles from a counter, in bands of 8 rows of tiles. Its grid tells nothing of the tiles.
#pragma once

#include "tile_order.cuh"

// With FULL_BANDS it wrongly takes the last band to be as high as the first.
template <bool FULL_BANDS>
__device__ void draw_tiles(const float* a, const float* b, float* y, int m, int n, int k, int* counter) {
    constexpr int BAND = 8;
    __shared__ int drawn;
    const int rows = (m - 1) / TILE + 1, cols = (n - 1) / TILE + 1;
    while (true) {
        if (threadIdx.x == 0) drawn = atomicAdd(counter, 1);
        __syncthreads();
        const int index = drawn;
        __syncthreads();
        if (index >= rows * cols) return;
        const int top = index / cols / BAND * BAND, height = min(FULL_BANDS ? rows : rows - top, BAND), in_band = index - top * cols;
        multiply(a, b, y, m, n, k, {top + in_band % height, in_band / height}, k);
    }
}
