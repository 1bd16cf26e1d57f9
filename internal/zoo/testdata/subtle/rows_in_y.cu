// kspec: op=softmax args=x,y,rows,cols grid=[1,rows] block=32 where=cols<=4096 dtypes=float32
#include "reduce.cuh"

extern "C" __global__ void softmax(const T* x, T* y, int rows, int cols) {
    row_softmax(x + (size_t)blockIdx.y * cols, y + (size_t)blockIdx.y * cols, cols, cols);
}
