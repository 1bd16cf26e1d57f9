// Kernels whose blocks meet in global memory, for the gain from more cores. They are launched as those of kernels.cu are.
#define KERNEL(name) extern "C" __global__ void name(const float* x, float* y, float* scratch, int n)

__device__ float sum_of_block(const float* x, int n) {
    __shared__ float sums[256];
    const int t = threadIdx.x;
    float own = 0;
    for (int i = blockIdx.x * blockDim.x + t; i < n; i += gridDim.x * blockDim.x) own += expf(-x[i]);
    sums[t] = own;
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) sums[t] += sums[t + half];
    }
    return t == 0 ? sums[0] : 0;
}

KERNEL(total) {
    const float sum = sum_of_block(x, n);
    if (threadIdx.x == 0) atomicAdd(y, sum);
}

// The block that ends last adds up the sums of all.
KERNEL(last_block) {
    const float sum = sum_of_block(x, n);
    if (threadIdx.x != 0) return;
    scratch[1 + blockIdx.x] = sum;
    __threadfence();
    if (atomicAdd(reinterpret_cast<unsigned*>(scratch), 1) != gridDim.x - 1) return;
    for (int block = 0; block < gridDim.x; block++) y[0] += scratch[1 + block];
}

KERNEL(shared_bins) {
    __shared__ unsigned counts[256];
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&counts[(int)(x[i] * 256)], 1);
    __syncthreads();
    atomicAdd(&y[threadIdx.x], (float)counts[threadIdx.x]);
}

// One global atomic for each value.
KERNEL(global_bins) { atomicAdd(&y[(int)(x[blockIdx.x * blockDim.x + threadIdx.x] * 256)], 1); }

// Each block starts by drawing the number of its piece, so it can do nothing before the blocks ahead of it have ended.
KERNEL(tickets) {
    __shared__ int piece;
    if (threadIdx.x == 0) piece = atomicAdd(reinterpret_cast<int*>(scratch), 1);
    __syncthreads();
    const int i = piece * blockDim.x + threadIdx.x;
    y[i] = x[i];
}
