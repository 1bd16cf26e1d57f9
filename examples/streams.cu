// Squares a vector on one stream and copies it back on another. Build it with -DWAIT to mend it.
#include <cstdio>

__global__ void square(float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = float(i) * i;
}

int main() {
  const int n = 1000;
  float *y, result[n];
  cudaMalloc(&y, sizeof result);
  cudaStream_t compute, copy;
  cudaStreamCreate(&compute);
  cudaStreamCreate(&copy);
  square<<<4, 256, 0, compute>>>(y, n);
#ifdef WAIT
  cudaStreamSynchronize(compute);
#endif
  cudaMemcpyAsync(result, y, sizeof result, cudaMemcpyDeviceToHost, copy);
  cudaStreamSynchronize(copy);
  printf("%g\n", result[12]);
  return result[12] != 144;
}
