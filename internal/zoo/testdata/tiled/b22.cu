// kspec: op=matmul_nt args=a,b,y,m,n,k grid=[cdiv(m,32)*4,cdiv(cdiv(n,32),4)] block=[16,16] dtypes=float16 where=n<=8000000
#include <cuda_fp16.h>

// y = x @ w.T; blocks walk 4 column tiles before moving down, for L2 reuse.
extern "C" __global__ void linear_f16(const __half* __restrict__ x, const __half* __restrict__ w, __half* __restrict__ y, int tokens, int out_f, int in_f) {
    const int tile_m = blockIdx.x >> 2;
    const int tile_n = (blockIdx.y << 2) + (blockIdx.x & 3);
    if (tile_n * 32 >= out_f) return;

    __shared__ float xs[32][17], ws[32][17];
    const int tx = threadIdx.x, ty = threadIdx.y;
    float c00 = 0, c01 = 0, c10 = 0, c11 = 0;

    for (int base = 0; base < in_f; base += 16) {
        const bool live = base + tx < in_f;
        for (int r = ty; r < 32; r += 16) {
            const size_t xr = min(tile_m * 32 + r, tokens - 1), wr = min(tile_n * 32 + r, out_f - 1);
            xs[r][tx] = live ? __half2float(x[xr * in_f + base + tx]) : 0.f;
            ws[r][tx] = live ? __half2float(w[wr * in_f + base + tx]) : 0.f;
        }
        __syncthreads();
        for (int p = 0; p < 16; p++) {
            const float x0 = xs[ty][p], x1 = xs[ty + 16][p], w0 = ws[tx][p], w1 = ws[tx + 16][p];
            c00 += x0 * w0; c01 += x0 * w1; c10 += x1 * w0; c11 += x1 * w1;
        }
        __syncthreads();
    }
    auto put = [&](int r, int c, float v) {
        if (r < tokens && c < out_f) y[(size_t)r * out_f + c] = __float2half(v);
    };
    const int r = tile_m * 32 + ty, c = tile_n * 32 + tx;
    put(r, c, c00); put(r, c + 16, c01); put(r + 16, c, c10); put(r + 16, c + 16, c11);
}
