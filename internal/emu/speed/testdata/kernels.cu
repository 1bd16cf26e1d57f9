// Kernels as textbooks write them. Each reads x, writes y, and may use the zeros in scratch.
#include <cooperative_groups.h>

#define KERNEL(name) extern "C" __global__ void name(const float* x, float* y, float* scratch, int n)

// The product of the two n by n matrices in x.
template <bool Named>
__device__ void multiply(const float* x, float* y, int n) {
    constexpr int TILE = 16;
    __shared__ float a[TILE][TILE], b[TILE][TILE];
    const auto meet = [] {
        if (Named) asm volatile("bar.sync 1, 256;" ::: "memory");
        else __syncthreads();
    };
    const int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * TILE + ty, col = blockIdx.x * TILE + tx;
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        a[ty][tx] = row < n && start + tx < n ? x[row * n + start + tx] : 0;
        b[ty][tx] = col < n && start + ty < n ? x[(n + start + ty) * n + col] : 0;
        meet();
        for (int k = 0; k < TILE; k++) sum += a[ty][k] * b[k][tx];
        meet();
    }
    if (row < n && col < n) y[row * n + col] = sum;
}

KERNEL(gemm) { multiply<false>(x, y, n); }

KERNEL(named_barriers) { multiply<true>(x, y, n); }

template <class Combine>
__device__ float across_block(float value, float identity, Combine combine) {
    __shared__ float partial[32];
    for (int apart = 16; apart > 0; apart /= 2) value = combine(value, __shfl_xor_sync(~0u, value, apart));
    __syncthreads();
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
    __syncthreads();
    value = threadIdx.x % 32 < blockDim.x / 32 ? partial[threadIdx.x % 32] : identity;
    for (int apart = 16; apart > 0; apart /= 2) value = combine(value, __shfl_xor_sync(~0u, value, apart));
    return value;
}

// A block for each row of n.
KERNEL(softmax) {
    x += (size_t)blockIdx.x * n, y += (size_t)blockIdx.x * n;
    float top = -1e30f, sum = 0;
    for (int i = threadIdx.x; i < n; i += blockDim.x) top = fmaxf(top, x[i]);
    top = across_block(top, -1e30f, [](float a, float b) { return fmaxf(a, b); });
    for (int i = threadIdx.x; i < n; i += blockDim.x) sum += y[i] = expf(x[i] - top);
    sum = across_block(sum, 0, [](float a, float b) { return a + b; });
    for (int i = threadIdx.x; i < n; i += blockDim.x) y[i] /= sum;
}

// The sum of each 512 values, by a tree in shared memory.
KERNEL(reduction) {
    __shared__ float sums[256];
    const int t = threadIdx.x, i = blockIdx.x * 512 + t;
    sums[t] = (i < n ? x[i] : 0) + (i + 256 < n ? x[i + 256] : 0);
    __syncthreads();
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
        if (t < half) sums[t] += sums[t + half];
        __syncthreads();
    }
    if (t == 0) y[blockIdx.x] = sums[0];
}

// The exclusive sums within each 512 values, by Blelloch's two sweeps.
KERNEL(scan) {
    __shared__ float tree[512];
    const int t = threadIdx.x, first = blockIdx.x * 512;
    tree[2 * t] = x[first + 2 * t], tree[2 * t + 1] = x[first + 2 * t + 1];
    int apart = 1;
    for (int busy = blockDim.x; busy > 0; busy /= 2, apart *= 2) {
        __syncthreads();
        if (t < busy) tree[apart * (2 * t + 2) - 1] += tree[apart * (2 * t + 1) - 1];
    }
    if (t == 0) tree[511] = 0;
    for (int busy = 1; busy <= blockDim.x; busy *= 2) {
        apart /= 2;
        __syncthreads();
        if (t < busy) {
            const int left = apart * (2 * t + 1) - 1, right = left + apart;
            const float carried = tree[left];
            tree[left] = tree[right];
            tree[right] += carried;
        }
    }
    __syncthreads();
    y[first + 2 * t] = tree[2 * t], y[first + 2 * t + 1] = tree[2 * t + 1];
}

// 256 bins over [0, 1), counted first in shared memory.
KERNEL(histogram) {
    __shared__ unsigned counts[256];
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&counts[(int)(x[i] * 256)], 1);
    __syncthreads();
    atomicAdd(&y[threadIdx.x], (float)counts[threadIdx.x]);
}

// One head over the n queries, keys and values in x, with a running softmax. A thread has one query.
KERNEL(attention) {
    constexpr int WIDTH = 32, KEYS = 32;
    __shared__ float keys[KEYS][WIDTH], values[KEYS][WIDTH];
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    float query[WIDTH], out[WIDTH] = {}, top = -1e30f, total = 0;
    for (int d = 0; d < WIDTH; d++) query[d] = x[row * WIDTH + d];
    for (int start = 0; start < n; start += KEYS) {
        __syncthreads();
        for (int i = threadIdx.x; i < KEYS * WIDTH; i += blockDim.x) {
            keys[i / WIDTH][i % WIDTH] = x[(n + start) * WIDTH + i];
            values[i / WIDTH][i % WIDTH] = x[(2 * n + start) * WIDTH + i];
        }
        __syncthreads();
        for (int key = 0; key < KEYS; key++) {
            float score = 0;
            for (int d = 0; d < WIDTH; d++) score += query[d] * keys[key][d];
            const float higher = fmaxf(top, score), shrink = expf(top - higher), weight = expf(score - higher);
            for (int d = 0; d < WIDTH; d++) out[d] = out[d] * shrink + weight * values[key][d];
            top = higher, total = total * shrink + weight;
        }
    }
    for (int d = 0; d < WIDTH; d++) y[row * WIDTH + d] = out[d] / total;
}

// The mean of each 3 by 3 neighbourhood of an n by n image, whose edges repeat.
KERNEL(stencil) {
    __shared__ float tile[18][18];
    for (int i = threadIdx.y * 16 + threadIdx.x; i < 18 * 18; i += 256) {
        const int row = min(max((int)blockIdx.y * 16 + i / 18 - 1, 0), n - 1), col = min(max((int)blockIdx.x * 16 + i % 18 - 1, 0), n - 1);
        tile[i / 18][i % 18] = x[row * n + col];
    }
    __syncthreads();
    float sum = 0;
    for (int down = 0; down < 3; down++)
        for (int right = 0; right < 3; right++) sum += tile[threadIdx.y + down][threadIdx.x + right];
    y[(blockIdx.y * 16 + threadIdx.y) * n + blockIdx.x * 16 + threadIdx.x] = sum / 9;
}

// Each 512 values in order, by a bitonic network.
KERNEL(sort) {
    __shared__ float keys[512];
    const int t = threadIdx.x;
    keys[t] = x[blockIdx.x * 512 + t];
    __syncthreads();
    for (int run = 2; run <= blockDim.x; run *= 2)
        for (int apart = run / 2; apart > 0; apart /= 2) {
            const int other = t ^ apart;
            if (other > t) {
                const float mine = keys[t], theirs = keys[other];
                if ((mine > theirs) == ((t & run) == 0)) keys[t] = theirs, keys[other] = mine;
            }
            __syncthreads();
        }
    y[blockIdx.x * 512 + t] = keys[t];
}

KERNEL(transpose) {
    __shared__ float tile[32][33];
    for (int row = threadIdx.y; row < 32; row += blockDim.y)
        tile[row][threadIdx.x] = x[(blockIdx.y * 32 + row) * n + blockIdx.x * 32 + threadIdx.x];
    __syncthreads();
    for (int row = threadIdx.y; row < 32; row += blockDim.y)
        y[(blockIdx.x * 32 + row) * n + blockIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][row];
}

// Four values to a thread.
KERNEL(gelu) {
    const auto of = [](float v) { return 0.5f * v * (1 + tanhf(0.7978845608f * (v + 0.044715f * v * v * v))); };
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n / 4) return;
    const float4 v = reinterpret_cast<const float4*>(x)[i];
    reinterpret_cast<float4*>(y)[i] = {of(v.x), of(v.y), of(v.z), of(v.w)};
}

// Each value becomes the mean of itself and the next, 32 times over, in one cooperative launch.
KERNEL(grid_sync) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] = x[i];
    for (int round = 0; round < 32; round++) {
        const float* from = round % 2 ? scratch : y;
        cooperative_groups::this_grid().sync();
        (round % 2 ? y : scratch)[i] = (from[i] + from[(i + 1) % n]) / 2;
    }
}
