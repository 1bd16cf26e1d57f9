// kspec: op=rmsnorm args=x,weight,y,rows,cols,x.stride0,y.stride0,eps grid=cdiv(rows,2) block=[64,2] dtypes=bfloat16
#include <cuda_bf16.h>
#include <cstdint>

__global__ void rms_fwd(const __nv_bfloat16* x, const __nv_bfloat16* gain, __nv_bfloat16* y, int64_t n_rows, int64_t n_cols, int64_t x_ld, int64_t y_ld, float eps) {
    __shared__ float halves[2][2];
    const int64_t row = int64_t{blockIdx.x} * 2 + threadIdx.y;
    const int64_t limit = row < n_rows ? n_cols : 0;

    float acc = 0.f;
    for (int64_t c = threadIdx.x; c < limit; c += 64) {
        const float v = __bfloat162float(x[row * x_ld + c]);
        acc += v * v;
    }
    for (int delta = 16; delta != 0; delta >>= 1) acc += __shfl_down_sync(0xffffffffu, acc, delta);
    if (threadIdx.x % 32 == 0) halves[threadIdx.y][threadIdx.x / 32] = acc;
    __syncthreads();

    const float mean_sq = (halves[threadIdx.y][0] + halves[threadIdx.y][1]) / float(n_cols);
    const float inv_rms = rsqrtf(fmaxf(mean_sq, eps));
    for (int64_t c = threadIdx.x; c < limit; c += 64)
        y[row * y_ld + c] = __float2bfloat16(__bfloat162float(x[row * x_ld + c]) * inv_rms * __bfloat162float(gain[c]));
}
