// What orders memory, and for whom.
#include "common.cuh"

// Every lane reads, and all but one of them then synchronise with the writer.
// run: grid=2 block=64 y=copy
KERNEL(one_lane_left_out) {
    __shared__ float zero[2], spread[2][4];
    const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    const unsigned out = FAULT == 1 ? 1u << 13 : FAULT == 2 ? 1u << 12 : FAULT == 3 ? 1u << 20 : n >> 20;
    if (lane < 4) spread[warp][lane] = 0;
    if (lane == 0) zero[warp] = 0;  // fault 3: race
    if (FAULT != 3) __syncwarp(); else if (lane != 20) __syncwarp(~out);
    const float read = FAULT == 2 ? spread[warp][lane % 4] : zero[warp];  // fault 1: race, fault 2: race
    if (FAULT == 3) __syncwarp(); else if (!(out >> lane & 1)) __syncwarp(~out);
    if (lane == 0) zero[warp] = spread[warp][0] = 1;
    y[rank()] = x[rank()] + read;
}

// Every warp reads, and all but the second then meet the writer at a named barrier.
// run: grid=1 block=160 y=copy
KERNEL(one_warp_left_out) {
    __shared__ float zero;
    if (threadIdx.x == 0) zero = 0;
    __syncthreads();
    const float read = zero;  // fault 1: race
    if (FAULT == 0 || threadIdx.x / 32 != 1) asm volatile("bar.sync 1, %0;" ::"n"(FAULT == 0 ? 160 : 128) : "memory");
    if (threadIdx.x == 159) zero = 1;
    y[rank()] = x[rank()] + read;
}

// Every block reads, and all but one count themselves out before the last of those overwrites.
// run: grid=70 block=32 y=copy
KERNEL(one_block_left_out) {
    const bool counted = FAULT == 0 || blockIdx.x != 33;
    y[rank()] = x[rank()] + s[1];  // fault 1: race
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0 && counted && atomicAdd(s, 1) == gridDim.x - 1 - FAULT) s[1] = 1;
}

// run: grid=2 block=64 y=copy
KERNEL(acquiring_scope) {
    // The second thread is in the writer's block for a fault of 3, and else in the other.
    const int reader = FAULT == 3 ? 32 : 64;
    if (rank() == 0) {
        s[1] = 7;
        asm volatile("fence.acq_rel.gpu; st.relaxed.gpu.b32 [%0], 1;" ::"l"(s) : "memory");
    } else if (rank() == reader) {
        for (int seen = 0; !seen;) asm volatile("ld.relaxed.gpu.b32 %0, [%1];" : "=r"(seen) : "l"(s) : "memory");
        if (FAULT == 1 || FAULT >= 3) asm volatile("fence.acq_rel.cta;" ::: "memory");
        if (FAULT == 2) asm volatile("fence.acq_rel.cluster;" ::: "memory");
        if (FAULT == 0 || FAULT == 4) asm volatile("fence.acq_rel.gpu;" ::: "memory");
        s[2] = s[1];  // fault 1: race, fault 2: race, fault 3: clean, fault 4: clean
    }
    y[rank()] = x[rank()];
}

// run: grid=1 block=32 y=copy
KERNEL(matrix_moves) {
    __shared__ __align__(16) float in[36], out[32];
    const int lane = threadIdx.x;
    const unsigned from = __cvta_generic_to_shared(in + lane % 8 * 4 + (FAULT == 4)), to = __cvta_generic_to_shared(out + lane % 8 * 4);
    unsigned v;
    in[lane ^ 1] = x[lane ^ 1];  // fault 1: race
    if (FAULT != 1) __syncwarp();
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(v) : "r"(from) : "memory");  // fault 4: misaligned
    if (FAULT == 3) in[lane ^ 1] = 1000;  // fault 3: race
    asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" ::"r"(to), "r"(v) : "memory");  // fault 2: race
    if (FAULT != 2) __syncwarp();
    y[lane ^ 1] = out[lane ^ 1];
}

// run: grid=2 block=64 y=copy
KERNEL(read_only_cache) {
    const int other = rank() ^ 32;
    float v = __ldg((float*)s + rank());
    if (FAULT == 3) atomicAdd(s + rank(), 1); else ((float*)s)[rank()] = x[rank()] + 0.5f;
    __syncthreads();
    if (FAULT == 1) v += __ldg((float*)s + rank());  // fault 1: race
    if (FAULT >= 2) v += __ldg((float*)s + other);  // fault 2: race, fault 3: race
    y[rank()] = x[rank()] + v;
}

// The threads' equal writes hide each other, and the last thread then changes the value.
// run: grid=1 block=64 y=copy
KERNEL(hidden_write) {
    __shared__ float v;
    if (FAULT == 1 || threadIdx.x == 63) v = n;
    asm volatile("" ::: "memory");
    if (threadIdx.x == 63) v = 0;  // fault 1: race
    __syncthreads();
    y[rank()] = x[rank()] + v;
}

#define BARRIER(name, threads) asm volatile("bar.sync %0, %1;" ::"r"(name), "r"(threads) : "memory")

// run: grid=2 block=128 y=copy
KERNEL(misused_barriers) {
    const int t = threadIdx.x;
    if (FAULT == 0) BARRIER(1 + t / 64, 64);
    if (FAULT == 1 && t < 64) BARRIER(1, t < 32 ? 64 : 96);  // fault 1: divergent-sync
    if (FAULT == 2 && t < 64) BARRIER(1, 128);  // fault 2: divergent-sync
    if (FAULT == 2 && t >= 64) asm volatile("{.reg .pred p; setp.eq.u32 p, 0, 0; bar.red.popc.u32 %0, 1, 128, p;}" : "=r"(s[rank()]));
    if (FAULT == 3) BARRIER(1, 64);  // fault 3: divergent-sync
    if (FAULT == 4) BARRIER(t / 16, 32);  // fault 4: divergent-sync
    if (FAULT == 5 && t < 64) BARRIER(0, 64);  // fault 5: divergent-sync
    if (FAULT == 6) BARRIER(16, 128);  // fault 6: divergent-sync
    if (FAULT == 7 && t < 64) BARRIER(1, 64);
    __syncthreads();
    if (FAULT == 7 && t >= 64) BARRIER(1, 64);  // fault 7: clean
    y[rank()] = x[rank()];
}
