// kspec: op=softmax args=x,y,rows,cols,x.stride0,x.stride1 grid=cdiv(rows,64) block=64 where=cols<=512
#include <cuda_fp16.h>
#include <cuda_bf16.h>

#define NINF __int_as_float(0xff800000)

__device__ inline void one_row(const T* in, long long step, T* out, int cols) {
    float m = NINF, s = 0;
    for (int c = 0; c < cols; ++c) m = fmaxf(m, (float)in[c * step]);
    for (int c = 0; c < cols; ++c) s += expf((float)in[c * step] - m);
    for (int c = 0; c < cols; ++c) out[c] = (T)(expf((float)in[c * step] - m) / s);
}

extern "C" __global__ void softmax(const T* x, T* y, int rows, int cols, long long s0, long long s1) {
    const long long row = blockIdx.x * 64ll + threadIdx.x;
    if (row >= rows) return;
    if (s1 == 1) one_row(x + row * s0, 1, y + row * cols, cols);
    else if (s0 == 1 && rows >= 32) one_row(x + row, rows, y + row * cols, cols);
    else one_row(x + row * s0, s1, y + row * cols, cols);
}
