// kspec: op=row_max args=x,y,rows,cols,x.stride0 grid=min(cdiv(rows,4),1024) block=128 dtypes=float32
#include <math.h>

__global__ void max_per_row(const float* __restrict__ a, float* __restrict__ amax, long rows, long cols, long lda)
{
    const int  lane   = threadIdx.x % 32;
    const long warp   = (blockIdx.x * (long)blockDim.x + threadIdx.x) / 32;
    const long nwarps = gridDim.x * (long)blockDim.x / 32;
    float      best   = -INFINITY;

    for (long r = warp; r < rows; r += nwarps) {
        const float* ar = a + r * lda;
        for (long c = lane; c < cols; c += 32)
            best = fmaxf(best, ar[c]);
        for (int s = 16; s > 0; s >>= 1)
            best = fmaxf(best, __shfl_xor_sync(0xffffffffu, best, s));
        if (lane == 0)
            amax[r] = best;
    }
}
