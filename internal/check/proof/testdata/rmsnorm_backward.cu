// kspec: op=rmsnorm_backward args=dy,x,weight,rstd,dx,rows,cols grid=cdiv(rows,32) block=32
extern "C" __global__ void rmsnorm_backward(const T* dy, const T* x, const T* weight, const float* rstd, T* dx, int rows, int cols) {
    const long long r = blockIdx.x * 32LL + threadIdx.x;
    if (r >= rows) return;
    dy += r * cols, x += r * cols, dx += r * cols;
    const float s = rstd[r];
    float along = 0;
    for (int c = 0; c < cols; c++) along += float(dy[c]) * float(weight[c]) * float(x[c]);
    for (int c = 0; c < cols; c++) dx[c] = T(s * float(dy[c]) * float(weight[c]) - float(x[c]) * s * s * s * along / cols);
}
