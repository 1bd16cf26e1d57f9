// `fast` for long rows, which stay in the shared memory of a block or of a cluster.
//
// kspec: op=softmax args=x,y,rows,cols grid=rows*CLUSTER block=256 shared=cdiv(cols*itemsize,16*256*CLUSTER)*16*256 CLUSTER=1,2,8 where=cols*itemsize<=98304*CLUSTER&&rows*CLUSTER<2147483648
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "row_in_shared.cuh"
#include "team.cuh"

TEAM_KERNEL void __launch_bounds__(512)
    softmax_fast_shared(const T* __restrict__ x, T* __restrict__ y, int rows, int cols) {
    const Team team{};
    softmax_in_shared<64>(team, x, y, rows, cols);
}
