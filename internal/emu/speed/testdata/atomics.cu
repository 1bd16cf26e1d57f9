// Kernels whose blocks meet in global memory, for the gain from more cores. They are launched as those of kernels.cu are.
#include <cooperative_groups.h>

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

// Each block starts by drawing the number of its piece.
KERNEL(tickets) {
    __shared__ int piece;
    if (threadIdx.x == 0) piece = atomicAdd(reinterpret_cast<int*>(scratch), 1);
    __syncthreads();
    const int i = piece * blockDim.x + threadIdx.x;
    y[i] = x[i];
}

// The same over many pages, as the gradient of an embedding has it.
KERNEL(scatter) {
    const float v = x[blockIdx.x * blockDim.x + threadIdx.x];
    atomicAdd(&scratch[(int)(v * (n / 16))], v);
    y[blockIdx.x * blockDim.x + threadIdx.x] = v;
}

// Blocks stay, and draw one tile of 4096 values after another.
KERNEL(tile_queue) {
    __shared__ int tile;
    while (true) {
        if (threadIdx.x == 0) tile = atomicAdd(reinterpret_cast<int*>(scratch), 1);
        __syncthreads();
        const int first = tile * 4096;
        if (first >= n) return;
        for (int i = first + threadIdx.x; i < first + 4096; i += blockDim.x) y[i] = x[i];
        __syncthreads();
    }
}

// The values below a half, in their order if the blocks go in theirs. Each block counts its own, and asks for room once.
KERNEL(compaction) {
    __shared__ int before[256], start;
    const int t = threadIdx.x;
    x += (blockIdx.x * blockDim.x + t) * 4;
    int own = 0;
    for (int i = 0; i < 4; i++) own += x[i] < 0.5f;
    int sum = before[t] = own;
    for (int apart = 1; apart < blockDim.x; apart *= 2) {
        __syncthreads();
        if (t >= apart) sum += before[t - apart];
        __syncthreads();
        before[t] = sum;
    }
    if (t == blockDim.x - 1) start = atomicAdd(reinterpret_cast<int*>(scratch), sum);
    __syncthreads();
    for (int i = 0, at = start + sum - own; i < 4; i++)
        if (x[i] < 0.5f) y[at++] = x[i];
}

// For each piece of 4096 values, how many in it and before it are below a half, by a decoupled look-back.
KERNEL(look_back) {
    enum { EMPTY, OWN, INCLUSIVE };
    __shared__ int piece;
    volatile int* words = reinterpret_cast<int*>(scratch) + 1;
    if (threadIdx.x == 0) piece = atomicAdd(reinterpret_cast<int*>(scratch), 1);
    __syncthreads();
    int count = 0;
    for (int i = threadIdx.x; i < 4096; i += blockDim.x) count += __syncthreads_count(x[piece * 4096 + i] < 0.5f);
    if (threadIdx.x != 0) return;
    words[piece] = 4 * count + OWN;
    for (int other = piece - 1; other >= 0;) {
        int word;
        while ((word = words[other]) == EMPTY) {
        }
        count += word / 4;
        other = word % 4 == INCLUSIVE ? -1 : other - 1;
    }
    words[piece] = 4 * count + INCLUSIVE;
    y[piece] = count;
}

// The smoothing of grid_sync, with 16 values to a thread.
KERNEL(cooperative) {
    const int first = blockIdx.x * blockDim.x + threadIdx.x, stride = gridDim.x * blockDim.x;
    for (int i = first; i < n; i += stride) y[i] = x[i];
    for (int round = 0; round < 32; round++) {
        const float* from = round % 2 ? scratch : y;
        cooperative_groups::this_grid().sync();
        for (int i = first; i < n; i += stride) (round % 2 ? y : scratch)[i] = (from[i] + from[(i + 1) % n]) / 2;
    }
}

// Blocks add to y one at a time.
KERNEL(lock) {
    const float sum = sum_of_block(x, n);
    if (threadIdx.x != 0) return;
    int* held = reinterpret_cast<int*>(scratch);
    while (atomicCAS(held, 0, 1) != 0) {
    }
    y[0] += sum;
    __threadfence();
    atomicExch(held, 0);
}

// Each thread asks for its own room, so nearly all the work needs the turn.
KERNEL(append) {
    const float v = x[blockIdx.x * blockDim.x + threadIdx.x];
    if (v < 0.5f) y[atomicAdd(reinterpret_cast<int*>(scratch), 1)] = v;
}
