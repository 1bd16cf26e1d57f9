// kspec: op=softmax args=x,y,rows,cols grid=min(rows,65535) block=32 where=cols<=4096 dtypes=float32
#include "reduce.cuh"

extern "C" __global__ void softmax(const T* x, T* y, int rows, int cols) {
    x += (size_t)blockIdx.x * cols;
    y += (size_t)blockIdx.x * cols;
    row_softmax(x, y, cols, cols);
}
