// kspec: op=softmax args=x,y,rows,cols grid=rows block=32 where=cols%96==0&&cols<=3072 range=[-20,20] dtypes=float32
#include "reduce.cuh"

extern "C" __global__ void softmax(const T* x, T* y, int rows, int cols) {
    x += (size_t)blockIdx.x * cols;
    y += (size_t)blockIdx.x * cols;
    float s = 0.0f;
    for (int c = threadIdx.x; c < cols; c += 32) s += expf((float)x[c]);
    s = warp_sum(s);
    for (int c = threadIdx.x; c < cols; c += 32) y[c] = (T)(expf((float)x[c]) / s);
}
