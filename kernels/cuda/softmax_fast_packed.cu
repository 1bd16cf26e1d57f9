// `fast` for rows of 1, 2 or 4 elements. A pack then holds whole rows, and a thread needs no other.
//
// kspec: op=softmax args=x,y,rows,cols grid=cdiv(rows*cols*itemsize,16*64) block=64 where=(cols==1||cols==2||cols==4)&&rows<=1<<30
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

extern "C" __global__ void __launch_bounds__(256)
    softmax_fast_packed(const T* __restrict__ x, T* __restrict__ y, int rows, int cols) {
    const long long first = ((long long)blockIdx.x * blockDim.x + threadIdx.x) * kPack;
    // The tensor's last pack may be cut short, and is then moved singly.
    const int count = min((long long)rows * cols - first, (long long)kPack);

    Values values;
    if (count == kPack) {
        values = Values(*reinterpret_cast<const Pack*>(x + first));
    } else {
        for (int i = 0; i < kPack; i++) values.at[i] = i < count ? float(x[first + i]) : 0;
    }

    const Values tops = row_reduce(values, Max(), cols);
    for (int i = 0; i < kPack; i++) values.at[i] = fast_exp(values.at[i] - tops.at[i]);
    const Values sums = row_reduce(values, Sum(), cols);
    for (int i = 0; i < kPack; i++) values.at[i] *= fast_reciprocal(sums.at[i]);

    if (count == kPack) {
        *reinterpret_cast<Pack*>(y + first) = values.times(1);
    } else {
        for (int i = 0; i < kPack; i++) {
            if (i < count) y[first + i] = T(values.at[i]);
        }
    }
}
