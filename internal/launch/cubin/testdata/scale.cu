// The source of scale.cubin: nvcc -cubin -arch=sm_90 scale.cu

struct Shift {
  float amounts[3];
};

__device__ int launches;

__global__ void __launch_bounds__(128) scale(const float* x, float* y, int n, float factor, Shift shift) {
  __shared__ float staged[128];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  staged[threadIdx.x ^ 1] = (i ^ 1) < n ? x[i ^ 1] : 0;
  __syncthreads();
  if (i < n) y[i] = staged[threadIdx.x] * factor + shift.amounts[2];
}

extern "C" __global__ void __cluster_dims__(2, 1, 1) count(int* y, char step) {
  if (blockIdx.x + threadIdx.x == 0) *y = launches += step;
}
