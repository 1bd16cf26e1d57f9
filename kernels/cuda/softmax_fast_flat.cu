// `fast` for many narrow rows that are not whole packs. A block moves a tile of rows as flat memory, 16 bytes
// at a time, and finds the rows only in shared memory. A tile must be whole packs.
//
// A row has blockDim.x lanes, and each lane VALUES neighbouring elements. An odd number spreads the lanes over the banks.
//
// kspec: op=softmax args=x,y,rows,cols,64 grid=cdiv(rows,64) block=[LANES,32] shared=64*cols*itemsize LANES=1,4 VALUES=5,9 where=cols<=LANES*VALUES&&rows<=1<<30
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "async_copy.cuh"

// Works in place on this lane's part of a row, which has `count` elements, or none if that is negative.
__device__ inline void softmax_in_place(T* part, int count) {
    // Rows that need so few values have one lane.
    const int lanes = VALUES < 5 ? 1 : blockDim.x;
    float values[VALUES], top = kLowest, sum = 0;
#pragma unroll
    for (int i = 0; i < VALUES; i++) {
        values[i] = i < count ? float(part[i]) : absent();
        top = fmaxf(top, values[i]);
    }
    top = warp_reduce(top, Max(), lanes);
#pragma unroll
    for (int i = 0; i < VALUES; i++) {
        values[i] = fast_exp(values[i] - top);
        sum += values[i];
    }
    const float scale = fast_reciprocal(warp_reduce(sum, Sum(), lanes));
#pragma unroll
    for (int i = 0; i < VALUES; i++) {
        if (i < count) part[i] = T(values[i] * scale);
    }
}

extern "C" __global__ void __launch_bounds__(256)
    softmax_fast_flat(const T* __restrict__ x, T* __restrict__ y, int rows, int cols, int tile) {
    extern __shared__ Pack held[];
    T* const elements = reinterpret_cast<T*>(held);
    const int thread = threadIdx.y * blockDim.x + threadIdx.x, threads = blockDim.x * blockDim.y;
    const int first = blockIdx.x * tile, count = min(tile, rows - first) * cols;
    const int packs = unsigned(count) / kPack, loose = packs * kPack + thread;
    x += (long long)first * cols;
    y += (long long)first * cols;

#pragma unroll 1
    for (int at = thread; at < packs; at += threads) start_copy(held + at, reinterpret_cast<const Pack*>(x) + at);
    if (loose < count) elements[loose] = x[loose];
    await_copies();
    __syncthreads();

    const int column = threadIdx.x * VALUES;
#pragma unroll 1
    for (int start = 0; start < count; start += blockDim.y * cols) {
        const int row = start + threadIdx.y * cols;
        softmax_in_place(elements + row + column, row < count ? cols - column : 0);
    }
    __syncthreads();

#pragma unroll 1
    for (int at = thread; at < packs; at += threads) reinterpret_cast<Pack*>(y)[at] = held[at];
    if (loose < count) y[loose] = elements[loose];
}
