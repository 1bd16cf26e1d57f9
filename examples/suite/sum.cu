// The sum of a vector in two launches: each block leaves the sum of its share, and one thread adds those up.
__global__ void partial_sums(const T* x, float* partials, int n) {
  float sum = 0;
  for (int i = blockIdx.x; i < n; i += gridDim.x) sum += float(x[i]);
  partials[blockIdx.x] = sum;
}

__global__ void total(const float* partials, float* y, int count) {
  float sum = 0;
  for (int i = 0; i < count; i++) sum += partials[i];
  *y = sum;
}
