// `fast` for small tensors of narrow rows. Their time is latency, so each thread takes one element.
//
// kspec: op=softmax args=x,y,rows,cols grid=cdiv(rows,8) block=[LANES,8] LANES=4,32 where=cols<=LANES&&rows*LANES<=1<<30
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "pack.cuh"

extern "C" __global__ void __launch_bounds__(256)
    softmax_fast_single(const T* __restrict__ x, T* __restrict__ y, int rows, int cols) {
    const int row = blockIdx.x * blockDim.y + threadIdx.y, at = row * cols + threadIdx.x;
    const bool inside = row < rows && threadIdx.x < cols;

    const float value = inside ? float(x[at]) : absent();
    const float weight = fast_exp(value - warp_reduce(value, Max(), blockDim.x));
    const float sum = warp_reduce(weight, Sum(), blockDim.x);
    if (inside) y[at] = T(weight * fast_reciprocal(sum));
}
