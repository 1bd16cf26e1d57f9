// kspec: op=softmax args=x,y,rows,cols grid=rows block=32 where=cols<=65536 dtypes=bfloat16
#include "reduce.cuh"

extern "C" __global__ void softmax(const T* x, T* y, int rows, int cols) {
    x += (size_t)blockIdx.x * cols;
    y += (size_t)blockIdx.x * cols;
    if (cols <= 12000) return row_softmax(x, y, cols, cols);
    float m = -__int_as_float(0x7f800000), s = 0.0f;
    for (int c = threadIdx.x; c < cols; c += 32) {
        const float v = (float)x[c], next = fmaxf(m, v);
        s = s * expf(m - next) + expf(v - next);
        m = next;
    }
    const float top = warp_max(m);
    s = warp_sum(s * expf(m - top));
    for (int c = threadIdx.x; c < cols; c += 32) y[c] = (T)(expf((float)x[c] - top) / s);
}
