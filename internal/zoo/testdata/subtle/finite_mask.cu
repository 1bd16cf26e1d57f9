// kspec: op=softmax args=x,y,rows,cols grid=rows block=32 where=cols<=4096 dtypes=float32
#include "reduce.cuh"

extern "C" __global__ void softmax(const T* x, T* y, int rows, int cols) {
    x += (size_t)blockIdx.x * cols;
    y += (size_t)blockIdx.x * cols;
    float m = LOWEST;
    for (int c = threadIdx.x; c < cols; c += 32) m = fmaxf(m, fmaxf(x[c], -1e4f));
    m = warp_max(m);
    float s = 0.0f;
    for (int c = threadIdx.x; c < cols; c += 32) s += expf(fmaxf(x[c], -1e4f) - m);
    s = warp_sum(s);
    for (int c = threadIdx.x; c < cols; c += 32) y[c] = (T)(expf(fmaxf(x[c], -1e4f) - m) / s);
}
