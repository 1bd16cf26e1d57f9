// kspec: outputs=q,scale args=x,q,scale,cols,qmax grid=rows block=32
__global__ void quantise(const float* x, int8_t* q, float* scale, int cols, float qmax) {
  size_t row = (size_t)blockIdx.x * cols;
  float top = 0;
  for (int i = threadIdx.x; i < cols; i += 32) top = fmaxf(top, fabsf(x[row + i]));
  for (int d = 16; d; d /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, d));
  for (int i = threadIdx.x; i < cols; i += 32) q[row + i] = rintf(x[row + i] / (top / qmax));
  if (threadIdx.x == 0) scale[blockIdx.x] = top / qmax;
}
