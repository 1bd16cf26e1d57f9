// kspec: op=softmax args=x,y,rows,cols,x.stride0,y.stride0 grid=rows block=32 dtypes=float32
#include "reduce.cuh"

extern "C" __global__ void softmax(const T* x, T* y, int rows, int cols, int in_pitch, int out_pitch) {
    row_softmax(x + (size_t)blockIdx.x * in_pitch, y + (size_t)blockIdx.x * in_pitch, cols, cols);
}
