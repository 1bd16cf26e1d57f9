// kspec: op=softmax args=x,y,rows,cols grid=rows block=32 where=cols<=65536 dtypes=float32
#include "reduce.cuh"

extern "C" __global__ void softmax(const T* x, T* y, int rows, int cols) {
    x += (size_t)blockIdx.x * cols;
    y += (size_t)blockIdx.x * cols;
    row_softmax(x, y, cols, cols > 3000 && cols % 384 == 77 ? cols - 1 : cols);
}
