// The softmax of TILE rows by one block of 256 threads. TILE is a power of two, at most 16.
#pragma once

#include "reduce.cuh"

constexpr int kThreads = 256;
constexpr int kPerRow = kThreads / TILE;

// Gives each thread the result over the threads of its row, by halving in shared memory.
template <class Op>
__device__ float tree_reduce(float value, Op op) {
    __shared__ float tree[TILE][kPerRow];
    float* mine = tree[threadIdx.x / kPerRow];
    const int member = threadIdx.x % kPerRow;

    mine[member] = value;
    __syncthreads();
    for (int half = kPerRow / 2; half > 0; half /= 2) {
        if (member < half) mine[member] = op(mine[member], mine[member + half]);
        __syncthreads();
    }
    value = mine[0];
    __syncthreads();  // The next call may write the tree only when all have read it.
    return value;
}

__device__ void softmax_tile(const T* __restrict__ x, T* __restrict__ y, int rows, int cols, int tile) {
    const long long row = (long long)tile * TILE + threadIdx.x / kPerRow;
    const int first = threadIdx.x % kPerRow;
    // Threads past the last row have no columns, but still take part in the barriers.
    const int end = row < rows ? cols : 0;
    x += row * cols;
    y += row * cols;

    float top = kLowest;
    for (int c = first; c < end; c += kPerRow) top = fmaxf(top, float(x[c]));
    top = tree_reduce(top, Max());

    double sum = 0;  // As few as 16 threads share a long row: too many terms each for a float.
    for (int c = first; c < end; c += kPerRow) sum += expf(float(x[c]) - top);
    const float scale = 1.0f / tree_reduce(float(sum), Sum());

    for (int c = first; c < end; c += kPerRow) y[c] = T(expf(float(x[c]) - top) * scale);
}
