// A matmul whose tiles are taken in patches of 16x8, which keeps their operands in the cache.
#pragma once

constexpr int TILE = 64, PATCH_ROWS = 16, PATCH_COLS = 8;

struct Tile { int row, col; };

// With FULL_PATCHES it wrongly takes the patches of the last band to be as high as those of the first.
template <bool FULL_PATCHES>
__device__ Tile tile_at(int index, int m, int n) {
    const int rows = (m - 1) / TILE + 1, cols = (n - 1) / TILE + 1;
    const int top = index / cols / PATCH_ROWS * PATCH_ROWS, height = min(rows - top, PATCH_ROWS), in_band = index - top * cols;
    const int patch = in_band / (PATCH_COLS * (FULL_PATCHES ? min(rows, PATCH_ROWS) : height));
    const int in_patch = in_band % (PATCH_COLS * height);
    return {top + in_patch % height, patch * PATCH_COLS + in_patch / height};
}

// Each of 256 threads has 16 results of a column, and adds the first `summed` terms of each.
__device__ inline void multiply(const float* a, const float* b, float* y, int m, int n, int k, Tile tile, int summed) {
    const int top = tile.row * TILE + threadIdx.x / 64 * 16, col = tile.col * TILE + threadIdx.x % 64;
    if (top >= m || col >= n) return;
    float sums[16] = {};
    for (int i = 0; i < summed; i++) {
#pragma unroll
        for (int r = 0; r < 16; r++) sums[r] += a[min(top + r, m - 1) * k + i] * b[i * n + col];
    }
#pragma unroll
    for (int r = 0; r < 16; r++) {
        if (top + r < m) y[(top + r) * n + col] = sums[r];
    }
}
