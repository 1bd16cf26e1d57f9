// kspec: op=absmax_int8 args=x,q,scale,rows,cols grid=cdiv(rows,32) block=32
#include <cuda_fp8.h>
using Byte = signed char;
constexpr float kTop = 127;

extern "C" __global__ void absmax(const T* x, Byte* q, float* scale, int rows, int cols) {
    const long long r = blockIdx.x * 32LL + threadIdx.x;
    if (r >= rows) return;
    float top = 0;
    for (int c = 0; c < cols; c++) top = fmaxf(top, fabsf(float(x[r * cols + c])));
    scale[r] = top / kTop;
    for (int c = 0; c < cols; c++) q[r * cols + c] = Byte(rintf(float(x[r * cols + c]) * (kTop / top)));
}
