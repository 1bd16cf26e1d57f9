#include "common.cuh"

// run: grid=1 block=256 y=scan
KERNEL(scan) {
    __shared__ float v[256];
    const int t = threadIdx.x;
    v[t] = x[t];
    for (int d = 1; d < 256; d *= 2) {
        if (FAULT != 1) __syncthreads();
        const float left = t >= d ? v[t - d] : 0;  // fault 1: race, fault 2: race
        if (FAULT != 2) __syncthreads();
        v[t] += left;
    }
    y[t] = v[t];
}

// run: grid=3 block=1024 y=transpose
KERNEL(transpose) {
    __shared__ float tile[32][FAULT == 2 ? 31 : 33];
    const int row = threadIdx.x / 32, col = threadIdx.x % 32;
    tile[row][col] = x[rank()];  // fault 2: out-of-bounds
    if (FAULT == 1) __syncwarp(); else __syncthreads();
    y[rank()] = tile[col][row];  // fault 1: race
}

// run: grid=1 block=128 y=sum
KERNEL(shared_atomics) {
    __shared__ float total;
    if (threadIdx.x == 0 && FAULT != 3) total = 0;  // fault 1: race
    if (FAULT != 1) __syncthreads();
    atomicAdd(&total, x[rank()]);  // fault 2: race, fault 3: uninitialised
    if (FAULT != 2) __syncthreads();
    if (threadIdx.x == 127) y[0] = total;
}

// run: grid=1 block=64 y=copy
KERNEL(same_value) {
    __shared__ float one;
    if (FAULT == 0 ? threadIdx.x == 0 : FAULT == 1 || threadIdx.x < 32) one = n / 64;  // fault 1: same-value-race warns, fault 2: race
    if (FAULT == 0) __syncthreads();
    y[rank()] = x[rank()] * *(volatile float*)&one;
}

// run: grid=1 block=32 y=reverse
KERNEL(within_warp) {
    __shared__ float v[32];
    volatile float* steady = v;
    const int t = threadIdx.x;
    if (FAULT == 2) steady[t] = x[t]; else v[t] = x[t];
    if (FAULT == 0) __syncwarp();
    if (FAULT == 3) __syncwarp(t < 16 ? 0xffffu : 0xffff0000u);
    if (FAULT == 4) s[t] = __shfl_xor_sync(~0u, t, 31);
    if (FAULT == 5) {
        __syncwarp(t < 16 ? 0xffffu : 0xffff0000u);
        __syncwarp(t % 2 ? 0xaaaaaaaau : 0x55555555u);
    }
    y[t] = FAULT == 2 ? steady[31 - t] : v[31 - t];  // fault 1: race, fault 2: warp-lockstep, fault 3: race, fault 4: race, fault 5: clean
}

// Two bytes of one word are different places.
// run: grid=1 block=64 y=reverse
KERNEL(bytes) {
    __shared__ __align__(4) signed char v[64];
    v[threadIdx.x] = x[rank()];
    if (FAULT == 1 && threadIdx.x == 0) s[0] = *(volatile unsigned*)v;  // fault 1: race
    __syncthreads();
    y[rank()] = v[63 - threadIdx.x];
}

// Warp 0 hands rows to warp 1 through named barriers.
// run: grid=1 block=64 n=128 y=copy
KERNEL(named_barriers) {
    __shared__ float row[32];
    const int lane = threadIdx.x % 32;
    for (int i = lane; i < n; i += 32) {
        if (threadIdx.x < 32) {
            row[lane] = x[i];  // fault 3: race
            asm volatile("bar.arrive 1, 64;" ::: "memory");  // fault 1: divergent-sync
            if (FAULT != 1) asm volatile("bar.sync 2, 64;" ::: "memory");  // fault 2: hang
        } else {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            if (FAULT == 3) asm volatile("bar.arrive 2, 64;" ::: "memory");
            y[i] = row[lane];
            if (FAULT == 0) asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    }
}

// run: grid=1 block=64 y=reverse
KERNEL(shared_flag) {
    __shared__ float v[64];
    __shared__ volatile int ready[2];
    const int warp = threadIdx.x / 32;
    if (threadIdx.x < 2) ready[threadIdx.x] = 0;
    __syncthreads();
    v[threadIdx.x] = x[rank()];  // fault 1: race
    __syncwarp();
    if (FAULT != 1) __threadfence_block();
    if (threadIdx.x % 32 == 0) ready[warp] = 1;
    while (!ready[1 - warp]) {
    }
    __threadfence_block();
    y[rank()] = v[63 - threadIdx.x];
}

// run: grid=1 block=96 y=copy
KERNEL(barrier_reductions) {
    const int odd = __syncthreads_count(threadIdx.x % 2), all = __syncthreads_and(threadIdx.x < 95), any = __syncthreads_or(threadIdx.x == 95);
    y[rank()] = x[rank()] + (odd - 48) + all + (any == 0);
}

// The compiler loads the shared value in every thread, and then selects.
// run: grid=1 block=64 y=copy
KERNEL(hoisted_load) {
    __shared__ float carry;
    if (threadIdx.x == 0) carry = x[0];
    __syncthreads();
    const float own = x[rank()], shifted = own - x[0], loaded = carry;  // fault 1: race
    y[rank()] = threadIdx.x == (FAULT == 1 ? 40 : 0) ? loaded + shifted : own;
    if (threadIdx.x == 0) carry = 0;
    __syncthreads();
    s[rank()] = carry;
}
