// `fast` for rows of 1, 2 or 4 elements. A pack then holds whole rows, and a thread needs no other.
// The first block takes only the elements after the last whole pack.
//
// kspec: op=softmax args=x,y,rows,cols grid=1+cdiv(rows*cols*itemsize,16*64) block=64 where=(cols==1||cols==2||cols==4)&&rows<=1<<30
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "pack.cuh"

// Gives each element the result over its row, as warp_reduce gives each lane.
template <class Op>
__device__ Values row_reduce(Values values, Op op, int cols) {
#pragma unroll
    for (int distance = 1; distance < 4; distance *= 2) {
        if (distance >= cols) break;
        const Values before = values;
        for (int i = 0; i < kPack; i++) values.at[i] = op(before.at[i], before.at[i ^ distance]);
    }
    return values;
}

__device__ inline Pack softmax_of_rows(Values values, int cols) {
    const Values tops = row_reduce(values, Max(), cols);
    for (int i = 0; i < kPack; i++) values.at[i] = fast_exp(values.at[i] - tops.at[i]);
    const Values sums = row_reduce(values, Sum(), cols);
    for (int i = 0; i < kPack; i++) values.at[i] *= fast_reciprocal(sums.at[i]);
    return values.times(1);
}

// Each thread takes one element. Whole warps must call it.
__device__ inline void softmax_singly(const T* x, T* y, int count, int cols) {
    const float value = threadIdx.x < count ? float(x[threadIdx.x]) : 0;
    const float exponential = fast_exp(value - warp_reduce(value, Max(), cols));
    const float sum = warp_reduce(exponential, Sum(), cols);
    if (threadIdx.x < count) y[threadIdx.x] = T(exponential * fast_reciprocal(sum));
}

extern "C" __global__ void __launch_bounds__(256)
    softmax_fast_packed(const T* __restrict__ x, T* __restrict__ y, int rows, int cols) {
    const size_t elements = size_t(rows) * cols, packs = elements / kPack;
    if (blockIdx.x == 0) return softmax_singly(x + packs * kPack, y + packs * kPack, elements % kPack, min(cols, 4));

    const size_t at = size_t(blockIdx.x - 1) * blockDim.x + threadIdx.x;
    if (at < packs) reinterpret_cast<Pack*>(y)[at] = softmax_of_rows(Values(reinterpret_cast<const Pack*>(x)[at]), cols);
}
