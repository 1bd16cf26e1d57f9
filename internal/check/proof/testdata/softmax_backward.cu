// kspec: op=softmax_backward args=dy,y,dx,rows,cols grid=cdiv(rows,32) block=32
extern "C" __global__ void softmax_backward(const T* dy, const T* y, T* dx, int rows, int cols) {
    const long long r = blockIdx.x * 32LL + threadIdx.x, start = r * cols;
    if (r >= rows) return;
    float dot = 0;
    for (int c = 0; c < cols; c++) dot += float(dy[start + c]) * float(y[start + c]);
    for (int c = 0; c < cols; c++) dx[start + c] = T(float(y[start + c]) * (float(dy[start + c]) - dot));
}
