// kspec: op=softmax args=x,y,rows,cols,x.stride0,y.stride0 grid=sms block=32 where=rows*cols<=1<<24&&cols<=2048 dtypes=float32
#include "reduce.cuh"

extern "C" __global__ void softmax(const T* x, T* y, int rows, int cols, int in_pitch, int out_pitch) {
    for (int row = blockIdx.x; row < rows; row += gridDim.x) row_softmax(x + row * in_pitch, y + row * out_pitch, cols, cols);
}
