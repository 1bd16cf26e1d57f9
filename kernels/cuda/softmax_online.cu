// Softmax that finds the maximum and the sum in one pass, with a block for each row.
//
// A thread keeps its sum relative to the largest value that it has seen so far, and rescales the
// sum when a larger one turns up. The row is read twice instead of three times.
//
// kspec: op=softmax args=x,y,rows,cols grid=rows block=128
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "reduce.cuh"

constexpr int kThreads = 128;

extern "C" __global__ void softmax_online(const T* __restrict__ x, T* __restrict__ y, int rows, int cols) {
    const long long row = blockIdx.x;
    if (row >= rows) return;
    x += row * cols;
    y += row * cols;

    float seen = kLowest, sum = 0;
    for (int c = threadIdx.x; c < cols; c += kThreads) {
        const float value = float(x[c]);
        const float smaller = expf(-fabsf(value - seen));  // the smaller of the two, relative to the larger
        sum = value > seen ? sum * smaller + 1.0f : sum + smaller;
        seen = fmaxf(seen, value);
    }
    const float top = block_reduce(seen, Max());
    const float scale = 1.0f / block_reduce(sum * expf(seen - top), Sum());

    for (int c = threadIdx.x; c < cols; c += kThreads) y[c] = T(expf(float(x[c]) - top) * scale);
}
