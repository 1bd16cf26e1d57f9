// kspec: op=softmax args=x,y,rows,cols,x.stride0,x.stride1 grid=cdiv(rows,128) block=128 where=cols<=64
#include <cuda_fp16.h>
#include <cuda_bf16.h>

#define NINF __int_as_float(0xff800000)

struct Cursor {
    const T* first;
    unsigned short count, step;
    __device__ float operator[](int c) const { return (float)first[(size_t)c * step]; }
};

extern "C" __global__ void softmax(const T* x, T* y, int rows, int cols, long long row_stride, long long col_stride) {
    const long long row = blockIdx.x * 128ll + threadIdx.x;
    if (row >= rows) return;
    const Cursor in = {x + row * row_stride, (unsigned short)cols, (unsigned short)col_stride};
    float m = NINF, s = 0;
    for (int c = 0; c < in.count; ++c) m = fmaxf(m, in[c]);
    for (int c = 0; c < in.count; ++c) s += expf(in[c] - m);
    for (int c = 0; c < in.count; ++c) y[row * cols + c] = (T)(expf(in[c] - m) / s);
}
