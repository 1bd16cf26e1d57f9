// kspec: args=x,y,cols grid=rows block=1 dtypes=float32 where=rows<=64&&cols<=1024
extern "C" __global__ void normalise(const float* x, float* y, int cols) {
    x += blockIdx.x * cols, y += blockIdx.x * cols;
    float squares = 0;
    for (int c = 0; c < cols; c++) squares += x[c] * x[c];
    for (int c = 0; c < cols; c++) y[c] = x[c] * rsqrtf(squares + 1e-6f);
}
