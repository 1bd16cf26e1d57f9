#include "common.cuh"

// run: grid=300 block=64 y=copy
KERNEL(overlap) {
    y[rank()] = x[rank()];  // fault 1: race
    if (FAULT == 1 && blockIdx.x == 250 && threadIdx.x == 0) y[rank() - 1] = -1;
    if (FAULT == 2 && threadIdx.x == 0) s[0] = 7;  // fault 2: same-value-race warns
    if (FAULT == 3 && threadIdx.x == 0) s[0] = blockIdx.x + 1;  // fault 3: race
    if (FAULT == 4 && threadIdx.x == 0 && blockIdx.x == 3) s[1] = y[rank() + 64];  // fault 4: race
}

// run: grid=50 block=128 y=sum
KERNEL(last_block) {
    __shared__ bool last;
    float* partial = (float*)s + 1;
    const float part = block_sum(x[rank()]);
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = part;  // fault 1: race, fault 2: race
        if (FAULT == 0 || FAULT == 3) __threadfence();
        if (FAULT == 2) __threadfence_block();
        last = atomicInc(s, gridDim.x) == gridDim.x - 1;
        if (FAULT == 3 && blockIdx.x == gridDim.x - 2) partial[blockIdx.x] = part + 1;  // fault 3: race
    }
    __syncthreads();
    if (!last) return;
    const float total = block_sum(threadIdx.x < gridDim.x ? partial[threadIdx.x] : 0.0f);
    if (threadIdx.x == 0) {
        y[0] = total;
        s[0] = 0;
    }
}

// Every thread fences, and one signals after a barrier. Volatile does not make up for the fence.
// run: grid=20 block=64 y=reverse
KERNEL(fence_then_barrier) {
    __shared__ bool last;
    volatile float* staged = (float*)s + 1;
    staged[rank()] = x[rank()];  // fault 1: race, fault 2: race
    if (FAULT != 1) __threadfence();
    if (FAULT != 2) __syncthreads();
    if (threadIdx.x == 0) last = atomicAdd(s, 1) == gridDim.x - 1;
    __syncthreads();
    for (int i = threadIdx.x; last && i < n; i += blockDim.x) y[i] = staged[n - 1 - i];
}

// run: grid=12 block=64 y=sum
KERNEL(spin_lock) {
    volatile float* total = (float*)s + 2;
    for (bool done = false; !done;) {
        if (atomicCAS(s, 0, 1) == 0) {  // fault 2: hang
            __threadfence();
            *total += x[rank()];  // fault 1: race
            if (atomicAdd(s + 1, 1) == n - 1) y[0] = *total;
            if (FAULT != 1) __threadfence();
            if (FAULT != 2 || rank() != 70) atomicExch(s, 0);
            done = true;
        }
    }
}

// The lock's holder comes after the spinning lanes in the code, so they must yield to it.
// run: grid=2 block=64 y=sum
KERNEL(lock_in_warp) {
    while (atomicCAS(s, 0, 1) != 0) {
    }
    __threadfence();
    ((float*)s)[2] += x[rank()];
    if (++s[1] == n) y[0] = ((float*)s)[2];
    __threadfence();
    atomicExch(s, 0);
}

// run: grid=30 block=64 y=sum
KERNEL(compare_and_swap) {
    const float part = block_sum(x[rank()]);
    if (threadIdx.x != 0) return;
    unsigned seen = s[0], guess;
    do {
        guess = seen;
        const unsigned sum = __float_as_uint(__uint_as_float(guess) + part);
        seen = FAULT == 1 ? atomicCAS_block(s, guess, sum) : atomicCAS(s, guess, sum);  // fault 1: race
    } while (seen != guess);
    __threadfence();
    if (atomicAdd(s + 1, 1) == gridDim.x - 1) y[0] = __uint_as_float(s[0]);
}

// Each block waits for the sum of those before it.
// run: grid=40 block=32 y=scan
KERNEL(chained_scan) {
    volatile unsigned* ready = s;
    float* sums = (float*)s + gridDim.x;
    float v = x[rank()], before = 0;
    for (int d = 1; d < 32; d *= 2) {
        const float up = __shfl_up_sync(~0u, v, d);
        if (threadIdx.x >= d) v += up;
    }
    if (threadIdx.x == 31) {
        if (blockIdx.x > 0) {
            while (!ready[blockIdx.x - (FAULT != 2)]) {  // fault 2: hang
            }
            __threadfence();
            before = sums[blockIdx.x - 1];  // fault 1: race
        }
        sums[blockIdx.x] = before + v;
        if (FAULT != 1) __threadfence();
        ready[blockIdx.x] = 1;
    }
    y[rank()] = v + __shfl_sync(~0u, before, 31);
}

// Each block publishes its own sum, then that of all up to it, in one word with a state. No fence is needed.
// run: grid=40 block=32 y=scan
KERNEL(decoupled_look_back) {
    enum { EMPTY, OWN, INCLUSIVE };
    volatile int* words = (int*)s;
    int v = x[rank()], before = 0;
    for (int d = 1; d < 32; d *= 2) {
        const int up = __shfl_up_sync(~0u, v, d);
        if (threadIdx.x >= d) v += up;
    }
    if (threadIdx.x == 31) {
        words[blockIdx.x] = 4 * v + OWN;
        for (int b = blockIdx.x - 1; b >= 0;) {
            int word = words[b];
            while (FAULT == 0 && (word & 3) == EMPTY) word = words[b];
            if ((word & 3) == EMPTY) continue;  // fault 1: clean
            before += word >> 2;
            b = (word & 3) == INCLUSIVE ? -1 : b - 1;
        }
        words[blockIdx.x] = 4 * (before + v) + INCLUSIVE;
    }
    y[rank()] = v + __shfl_sync(~0u, before, 31);
}

// Each block overwrites the tile of the block before the last, as a compaction in place does. No fence is needed
// if that block's loads were over when it raised its flag, which the store to shared memory and the barrier show.
// run: grid=8 block=64 y=copy
KERNEL(overwrite_after_flag) {
    __shared__ float tile[64];
    volatile unsigned* ready = s;
    float* data = (float*)s + gridDim.x;
    const float old = data[rank()];
    if (FAULT != 1) tile[threadIdx.x] = old;
    if (FAULT != 2) __syncthreads();
    if (threadIdx.x == 0) {
        if (FAULT == 3) ready[blockIdx.x] = 1;
        while (blockIdx.x > 0 && !ready[blockIdx.x - 1]) {
        }
        if (FAULT != 3) ready[blockIdx.x] = 1;
    }
    if (FAULT == 1) tile[threadIdx.x] = old;
    if (FAULT != 4) __syncthreads();
    if (blockIdx.x > 1) data[rank() - 128] = 1;  // fault 1: race, fault 2: race, fault 3: race, fault 4: race
    __syncthreads();
    y[rank()] = x[rank()] + tile[63 - threadIdx.x];
}

// A ticket tells nothing of the loads of those who drew the earlier ones, since it could have been the first.
// run: grid=8 block=64 y=copy
KERNEL(overwrite_after_ticket) {
    __shared__ float tile[64];
    float* data = (float*)s + 2;
    tile[threadIdx.x] = data[rank()];
    __syncthreads();
    y[rank()] = x[rank()] + tile[63 - threadIdx.x];
    if (threadIdx.x != 0) return;
    while (*(volatile unsigned*)s) {
    }
    if (atomicAdd(s + 1, 1) < gridDim.x && FAULT == 1 && blockIdx.x > 0) data[rank() - 64] = 1;  // fault 1: race
}

// Each block stores its elements back, and reads the last of the block before.
// run: grid=8 block=64 y=copy
KERNEL(stored_back) {
    volatile float* data = (float*)s;
    const float own = data[rank()];
    if (FAULT >= 2) data[rank()] = own + 1;
    if (FAULT == 3) __syncthreads();
    if (FAULT == 1 || FAULT == 3) data[rank()] = own + (FAULT == 3);
    y[rank()] = x[rank()] + (blockIdx.x > 0 ? data[blockIdx.x * 64 - 1] : 0);  // fault 1: same-value-race warns, fault 2: race, fault 3: race
}

// Blocks draw tiles until none is left. Tiles that overlap are no race if one block happens to draw both.
// run: grid=4 block=64 n=2048 y=copy
KERNEL(tile_queue) {
    __shared__ int tile;
    while (true) {
        if (threadIdx.x == 0) tile = atomicAdd(s, 1);
        __syncthreads();
        const int i = tile * blockDim.x + threadIdx.x;
        if (tile * blockDim.x >= n) return;
        y[i] = x[i];
        if (FAULT == 1 && threadIdx.x == 0 && i + blockDim.x < n) y[i + blockDim.x] = 0.5f;  // fault 1: race
        __syncthreads();
    }
}

// The same, where a block claims each tile with a swap, as it would take a lock.
// run: grid=4 block=64 n=2048 y=copy
KERNEL(claimed_tiles) {
    __shared__ int tile;
    for (int next = 0;;) {
        if (threadIdx.x == 0) {
            while (atomicCAS(s + next, 0, 1) != 0) next++;
            tile = next;
        }
        __syncthreads();
        const int i = tile * blockDim.x + threadIdx.x;
        if (i >= n) return;
        y[i] = x[i];
        if (FAULT == 1 && threadIdx.x == 0 && i + blockDim.x < n) y[i + blockDim.x] = 0.5f;  // fault 1: race
        __syncthreads();
    }
}

// The same, where clusters draw the tiles.
// run: grid=8 block=32 cluster=2 n=2048 y=copy
KERNEL(cluster_tile_queue) {
    unsigned* tile = s + 1 + blockIdx.x / 2;
    const int own = rank() % 64;
    while (true) {
        if (own == 0) *tile = atomicAdd(s, 1);
        asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
        const int i = *tile * 64 + own;
        if (i >= n) return;
        y[i] = x[i];
        if (FAULT == 1 && own == 0 && i + 64 < n) y[i + 64] = 0.5f;  // fault 1: race
        asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    }
}

__device__ void wait_for_all(unsigned* arrivals) {
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) {
        atomicAdd(arrivals, 1);
        while (*(volatile unsigned*)arrivals < gridDim.x) {
        }
        __threadfence();
    }
    __syncthreads();
}

// run: grid=40 block=64 y=reverse
KERNEL(home_made_grid_barrier) {
    ((float*)s)[1 + rank()] = x[rank()];
    wait_for_all(s);
    y[rank()] = ((float*)s)[n - rank()];
}

// Only 80 blocks of this size fit on the device.
// run: grid=81 block=1024 y=copy
KERNEL(too_many_to_wait) {
    if (FAULT == 1 && threadIdx.x == 0) {
        atomicAdd(s, 1);
        while (*(volatile unsigned*)s < gridDim.x) {  // fault 1: hang
        }
    }
    y[rank()] = x[rank()];
}
