// kspec: op=softmax args=x,y,rows,cols grid=rows/4 block=128 where=cols==1536&&rows%4==0 dtypes=float32
#include "reduce.cuh"

extern "C" __global__ void softmax(const T* x, T* y, int rows, int cols) {
    const size_t row = blockIdx.x * 4ull + threadIdx.x / 32;
    row_softmax(x + row * 1536, y + row * 1536, 1536, 1536);
}
