#include <cstdio>

__global__ void row_sum(const float* x, float* y, int rows, int cols) {
  __shared__ float part[128];
  float sum = 0;
  for (int i = threadIdx.x; i < cols; i += 128) sum += x[blockIdx.x * cols + i];
  part[threadIdx.x] = sum;
  for (int half = 64; half > 0; half /= 2) {
    if (threadIdx.x < half) part[threadIdx.x] += part[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) y[blockIdx.x] = part[0];
}

int main() {
  int rows = 4, cols = 1000;
  float *x, *y;
  cudaMallocManaged(&x, rows * cols * sizeof(float));
  cudaMallocManaged(&y, rows * sizeof(float));
  for (int i = 0; i < rows * cols; i++) x[i] = 1;
  row_sum<<<rows, 128>>>(x, y, rows, cols);
  cudaDeviceSynchronize();
  printf("%g\n", y[0]);
}
