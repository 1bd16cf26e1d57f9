// kspec: op=transpose args=x,y,rows,cols,x.stride0,y.stride0 grid=cdiv(cdiv(rows,16)*cdiv(cols,16),5) block=160 dtypes=float32
extern "C" __global__ void warp_transpose(const float* a, float* at, int m, int n, int lda, int ldt)
{
    __shared__ float scratch[5][16][17];
    float (*mine)[17] = scratch[threadIdx.x / 32];

    const long long down = (m + 15) / 16;
    const long long job = blockIdx.x * 5LL + threadIdx.x / 32;
    const long long i0 = job % down * 16, j0 = job / down * 16;
    if (j0 >= n)
        return;

    const int u = threadIdx.x & 15, first = (threadIdx.x >> 4) & 1;
    for (int v = first; v < 16; v += 2)
        if (i0 + v < m && j0 + u < n)
            mine[v][u] = a[(i0 + v) * lda + j0 + u];
    __syncwarp();
    for (int v = first; v < 16; v += 2)
        if (j0 + v < n && i0 + u < m)
            at[(j0 + v) * ldt + i0 + u] = mine[u][v];
}
