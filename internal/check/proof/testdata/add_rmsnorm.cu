// kspec: op=add_rmsnorm args=x,residual,weight,rows,cols,eps inplace=x,residual grid=cdiv(rows,32) block=32
extern "C" __global__ void add_rmsnorm(T* x, T* residual, const T* weight, int rows, int cols, float eps) {
    const long long r = blockIdx.x * 32LL + threadIdx.x;
    if (r >= rows) return;
    x += r * cols, residual += r * cols;
    float squares = 0;
    for (int c = 0; c < cols; c++) {
        const float sum = float(x[c]) + float(residual[c]);
        residual[c] = T(sum);
        squares += sum * sum;
    }
    const float scale = rsqrtf(squares / cols + eps);
    for (int c = 0; c < cols; c++) x[c] = T(float(residual[c]) * scale * float(weight[c]));
}
