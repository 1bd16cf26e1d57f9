// kspec: op=softmax args=x,y,rows,cols grid=rows block=32
extern "C" __global__ void softmax(const T* x, T* y, int rows, int cols) {
  size_t row = (size_t)blockIdx.x * cols;
  float top = 0, sum = 0;  // The fault: top must start at -INFINITY.
  for (int i = threadIdx.x; i < cols; i += 32) top = fmaxf(top, x[row + i]);
  for (int d = 16; d; d /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, d));
  for (int i = threadIdx.x; i < cols; i += 32) sum += expf(float(x[row + i]) - top);
  for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
  for (int i = threadIdx.x; i < cols; i += 32) y[row + i] = expf(float(x[row + i]) - top) / sum;
}
