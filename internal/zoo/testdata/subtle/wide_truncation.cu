// kspec: op=softmax args=x,y,rows,cols grid=rows block=32 where=cols<=65536 dtypes=bfloat16
#include "reduce.cuh"

extern "C" __global__ void softmax(const T* x, T* y, int rows, int cols) {
    x += (size_t)blockIdx.x * cols;
    y += (size_t)blockIdx.x * cols;
    if (cols <= 5000) return row_softmax(x, y, cols, cols);
    float m = LOWEST;
    for (int c = threadIdx.x; c < cols; c += 32) m = fmaxf(m, (float)x[c]);
    m = warp_max(m);
    float s = 0.0f;
    for (int c = threadIdx.x; c < cols; c += 32) s += expf((float)x[c] - m);
    s = warp_sum(s);
    for (int c = threadIdx.x; c < cols; c += 32) y[c] = __float2bfloat16_rz(expf((float)x[c] - m) / s);
}
