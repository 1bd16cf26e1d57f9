// `fast` for GPUs before sm_80, which have no asynchronous copies.
//
// kspec: op=softmax args=x,y,rows,cols grid=rows block=256
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "row_streamed.cuh"
#include "team.cuh"

extern "C" __global__ void __launch_bounds__(512)
    softmax_fast_streamed(const T* __restrict__ x, T* __restrict__ y, int rows, int cols) {
    const Team team{};
    softmax_streamed<sizeof(Pack)>(team, x, y, rows, cols);
}
