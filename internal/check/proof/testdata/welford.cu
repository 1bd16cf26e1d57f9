// One thread normalises a row in place, with the eps that torch has by default.
// kspec: op=layernorm args=x,rows,cols inplace=x grid=cdiv(rows,32) block=32 where=cols<=4096
extern "C" __global__ void welford(T* x, int rows, int cols) {
    const long long row = blockIdx.x * 32LL + threadIdx.x;
    if (row >= rows) return;
    x += row * cols;
    float mean = 0, squares = 0;
    for (int c = 0; c < cols; c++) {
        const float step = float(x[c]) - mean;
        mean += step / (c + 1);
        squares += step * (float(x[c]) - mean);
    }
    const float rstd = 1.0f / sqrtf(squares / cols + 1e-5f);
    for (int c = 0; c < cols; c++) x[c] = T(float(x[c]) * rstd - mean * rstd);
}
