// kspec: op=softmax args=x,y,rows,cols grid=rows block=32 where=cols<=65536 dtypes=float32
#include "reduce.cuh"

extern "C" __global__ void softmax(const T* x, T* y, int rows, int cols) {
    x += (size_t)blockIdx.x * cols;
    y += (size_t)blockIdx.x * cols;
    float m = LOWEST;
    int at = 0;
    for (; at + 4096 <= cols; at += 4096)
        for (int part = 0; part < 8; part++)
            for (int c = threadIdx.x; c < 512; c += 32) m = fmaxf(m, (float)x[at + (part == 5 ? 4 : part) * 512 + c]);
    for (int c = at + threadIdx.x; c < cols; c += 32) m = fmaxf(m, (float)x[c]);
    m = warp_max(m);
    float s = 0.0f;
    for (int c = threadIdx.x; c < cols; c += 32) s += expf((float)x[c] - m);
    s = warp_sum(s);
    for (int c = threadIdx.x; c < cols; c += 32) y[c] = (T)(expf((float)x[c] - m) / s);
}
