// kspec: op=softmax args=x,y,rows,cols grid=cdiv(rows,4) block=[32,4]
#include <cuda_fp16.h>
#include <cuda_bf16.h>

typedef long long i64;

#define NEG_INF __int_as_float(0xff800000)

__device__ inline float warp_max(float v) {
    for (int o = 16; o; o >>= 1) v = fmaxf(v, __shfl_xor_sync(~0u, v, o));
    return v;
}

extern "C" __global__ void softmax_active_lanes(const T* __restrict__ x, T* __restrict__ y, int rows, int cols) {
    const int row = blockIdx.x * 4 + threadIdx.y;
    if (row >= rows) return;
    const T* in = x + (i64)row * cols;
    T* out = y + (i64)row * cols;
    float m = NEG_INF, mine = 0, s = 0;
    for (int c = threadIdx.x; c < cols; c += 32) m = fmaxf(m, (float)in[c]);
    m = warp_max(m);
    if (threadIdx.x >= cols) return;
    for (int c = threadIdx.x; c < cols; c += 32) mine += expf((float)in[c] - m);
    const unsigned live = __activemask();
    for (unsigned left = live; left; left &= left - 1) s += __shfl_sync(live, mine, __ffs(left) - 1);
    for (int c = threadIdx.x; c < cols; c += 32) out[c] = (T)(expf((float)in[c] - m) / s);
}
