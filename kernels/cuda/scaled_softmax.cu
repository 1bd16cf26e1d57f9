// y = softmax(scale * x + mask), with a block for each row. The mask may be null.
//
// kspec: op=softmax args=x,mask,y,rows,cols,scale grid=rows block=128
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "reduce.cuh"
#include "walk.cuh"

extern "C" __global__ void scaled_softmax(const T* x, const T* mask, T* y, int rows, int cols, float scale) {
    const long long start = (long long)blockIdx.x * cols;
    const auto logit = [&](int c) { return fmaf(scale, float(x[start + c]), mask ? float(mask[start + c]) : 0.0f); };

    float top = kLowest, sum = 0;
    each_column(cols, [&](int c) { top = fmaxf(top, logit(c)); });
    top = block_reduce(top, Max());
    each_column(cols, [&](int c) { sum += expf(logit(c) - top); });
    sum = block_reduce(sum, Sum());
    each_column(cols, [&](int c) { y[start + c] = T(expf(logit(c) - top) / sum); });
}
