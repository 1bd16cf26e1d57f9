// kspec: op=transpose args=x,y,rows,cols grid=[cdiv(cols,32),cdiv(rows,8)] block=[32,8] dtypes=float32
__global__ void tr(const float* x, float* y, int rows, int cols) {
  size_t c = blockIdx.x * 32 + threadIdx.x, r = blockIdx.y * 8 + threadIdx.y;
  if (r < rows && c < cols) y[c * rows + r] = x[r * cols + c];
}
