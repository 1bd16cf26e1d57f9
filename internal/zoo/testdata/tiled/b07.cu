// kspec: op=transpose args=x,y,rows,cols grid=min(cdiv(rows*cols,4096),4096) block=256 dtypes=float32
extern "C" __global__ void transpose_blocked(const float* __restrict__ src, float* __restrict__ dst, size_t m, size_t n) {
    const size_t tid = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    const size_t nthreads = gridDim.x * (size_t)blockDim.x;
    const size_t m4 = m & ~(size_t)3, n4 = n & ~(size_t)3;

    for (size_t b = tid; b < (m4 / 4) * (n4 / 4); b += nthreads) {
        const size_t i = b / (n4 / 4) * 4, j = b % (n4 / 4) * 4;
        float r[4][4];
        for (int u = 0; u < 4; u++) {
            if (n == n4) {
                const float4 q = *(const float4*)&src[(i + u) * n + j];
                r[u][0] = q.x; r[u][1] = q.y; r[u][2] = q.z; r[u][3] = q.w;
            } else {
                for (int v = 0; v < 4; v++) r[u][v] = src[(i + u) * n + j + v];
            }
        }
        for (int v = 0; v < 4; v++)
            for (int u = 0; u < 4; u++) dst[(j + v) * m + i + u] = r[u][v];
    }

    // leftover columns
    for (size_t i = tid; i < m4; i += nthreads)
        for (size_t j = n4; j < n; j++) dst[j * m + i] = src[i * n + j];
    // leftover rows
    for (size_t j = tid; j < n4; j += nthreads)
        for (size_t i = m4; i < m; i++) dst[j * m + i] = src[i * n + j];
}
