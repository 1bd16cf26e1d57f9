// kspec: op=row_max args=x,y,cols grid=rows block=96 dtypes=float32
#include <math.h>

extern "C" __global__ void rowMax(const float* matrix, float* result, int width)
{
    __shared__ float best[96];
    const float* line = matrix + (size_t)blockIdx.x * width;
    const int t = threadIdx.x;

    float m = -INFINITY;
    for (int c = t; c < width; c += blockDim.x)
        m = fmaxf(m, line[c]);
    best[t] = m;
    __syncthreads();

    for (int active = blockDim.x; active > 1;) {
        const int keep = (active + 1) / 2;
        if (t + keep < active)
            best[t] = fmaxf(best[t], best[t + keep]);
        active = keep;
        __syncthreads();
    }
    if (t == 0)
        result[blockIdx.x] = best[0];
}
