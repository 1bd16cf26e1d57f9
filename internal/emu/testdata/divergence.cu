#include "common.cuh"

// run: grid=1 block=128 n=70 y=reverse
KERNEL(early_return) {
    __shared__ float v[70];
    if (threadIdx.x >= n) return;
    v[threadIdx.x] = x[rank()];
    if (FAULT == 1 && threadIdx.x < 32 || FAULT == 2 && threadIdx.x % 2) {
        __syncthreads();  // fault 1: divergent-sync, fault 2: divergent-sync
        s[rank()] = 1;
    }
    __syncthreads();
    y[rank()] = v[n - 1 - threadIdx.x];
}

// run: grid=1 block=32 y=copy
KERNEL(masks) {
    float v = x[rank()];
    if (FAULT == 1) v = __shfl_sync(0xffffu, v, threadIdx.x);  // fault 1: divergent-sync
    if (threadIdx.x < 16) v = __shfl_sync(FAULT == 2 ? ~0u : 0xffffu, v, threadIdx.x);  // fault 2: divergent-sync
    __syncthreads();
    if (threadIdx.x < 16) v = __shfl_sync(0xffffu, v, FAULT == 3 ? 20 : threadIdx.x);  // fault 3: divergent-sync
    y[rank()] = v;
}

// Since sm_70 the two sides of a branch can shuffle with each other.
// run: grid=1 block=32 y=reverse
KERNEL(shuffle_across_branches) {
    if (threadIdx.x % 3) {
        y[rank()] = __shfl_sync(~0u, x[rank()], 31 - threadIdx.x);
    } else {
        s[rank()] = 1;
        y[rank()] = __shfl_sync(~0u, x[rank()], n - 1 - threadIdx.x);
    }
}

// Lanes 20 and up do not exist, and what is read from them is dropped.
// run: grid=1 block=20 y=sum
KERNEL(absent_lanes) {
    float v = x[rank()];
    for (int d = 16; d > 0; d /= 2) {
        const float other = __shfl_down_sync(~0u, v, d);  // fault 1: divergent-sync
        if (FAULT == 1 || threadIdx.x + d < n) v += other;
    }
    if (threadIdx.x == 0) y[0] = v;
}

// run: grid=2 block=64 y=copy
KERNEL(endless) {
    float sum = 0;
    const int step = FAULT == 1 ? n / 1000 : 1;
    for (int i = 0; i < n; i += step) {  // fault 1: hang
        sum += x[i];
        s[rank()] = sum;
        __syncthreads();
    }
    for (unsigned char i = 0; FAULT == 2 && i < 2 * n; i++) s[rank()] += i;  // fault 2: hang
    y[rank()] = x[rank()];
}

// Nothing changes for warp 1 for a long time, but warp 0 is counting.
// run: grid=1 block=64 y=copy
KERNEL(slow_to_stop) {
    __shared__ int stop;
    if (threadIdx.x == 0) stop = 0;
    __syncthreads();
    for (int rounds = 0; !stop; rounds++) {  // fault 1: hang
        __syncthreads();
        if (threadIdx.x == 0 && (FAULT == 1 ? n < 0 : rounds == 50 * n)) stop = 1;
        __syncthreads();
    }
    y[rank()] = x[rank()];
}

// run: grid=2 block=32 y=copy
KERNEL(checks) {
    assert(FAULT != 1 || rank() != 40);  // fault 1: assert
    if (FAULT == 2 && x[rank()] > 0) __trap();  // fault 2: device-fault
    y[rank()] = x[rank()];
}

#define SYNC_BY_HALVES(rank) if ((rank) < 32) { __syncthreads(); s[rank] = 1; } else { s[rank] = 2; __syncthreads(); }

// run: grid=1 block=64 y=copy
KERNEL(barriers_on_one_line) {
    if (FAULT == 1) SYNC_BY_HALVES(rank());  // fault 1: divergent-sync
    y[rank()] = x[rank()];
}
