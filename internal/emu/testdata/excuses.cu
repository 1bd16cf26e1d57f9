// Loads that race and may be excused: those that only save an atomic, and those whose value is dropped.
#include "common.cuh"

// The barrier between the atomics and the read of their result is missing, whatever the read is for.
// run: grid=1 block=64 y=sum
KERNEL(read_after_atomics) {
    __shared__ float total;
    __shared__ int top, count;
    const int t = threadIdx.x, own = x[t];
    if (t == 0) total = 0, top = -1000, count = 0;
    __syncthreads();
    atomicAdd(&total, x[t]);
    atomicMax(&top, own);
    if (own & 1) atomicAdd(&count, 1);
    if (FAULT == 0) __syncthreads();
    if (FAULT == 1 && own == top) s[t] = 1;  // fault 1: race
    if (FAULT == 2 && t < count) s[t] = 1;  // fault 2: race
    if (FAULT == 3 && total == 0) return;  // fault 3: race
    if (FAULT == 4 && *(volatile float*)&total == 0) return;  // fault 4: race
    if (FAULT == 5 && own == *(volatile int*)&top) s[t] = 1;  // fault 5: race
    __syncthreads();
    if (t == 0) y[0] = total;
}

// run: grid=3 block=64 y=copy
KERNEL(look_before_atomic) {
    const unsigned own = x[rank()] + 50;
    y[rank()] = x[rank()];
    if (FAULT == 0 && *(volatile unsigned*)s < own) atomicMax(s, own);
    if (FAULT == 1 && s[0] < own) atomicMax(s, own);  // fault 1: race warns
    if (FAULT == 2 && !(s[0] >> own % 32 & 1)) atomicOr(s, 1u << own % 32);  // fault 2: race warns
    if (FAULT == 3 && s[0] == 0) atomicExch(s, 1);  // fault 3: race warns
    if (FAULT == 4 && s[own] == 0 && atomicCAS(s + own, 0, 1) == 0) s[110 + own] = 1;  // fault 4: race warns
    if (FAULT == 5 && s[0] < 40) s[1 + atomicAdd(s, 1)] = own;  // fault 5: race
    if (FAULT == 6 && s[0] < 40) atomicAdd(s, 1);  // fault 6: race
    if (FAULT == 7 && s[0] < 40) atomicMax(s, own);  // fault 7: race
    if (FAULT == 8 && s[0] < own) atomicExch(s, own);  // fault 8: race
    if (FAULT == 9 && s[0] < own) atomicMax(s, own), s[1 + rank()] = 1;  // fault 9: race
    if (FAULT == 10) atomicCAS(s, s[0], own);  // fault 10: race
    if (FAULT == 11 && *(volatile unsigned*)s < 40) atomicAdd(s, 1);  // fault 11: race
    if (FAULT == 12) {
        bool raised = false;
        if (s[0] < own) atomicMax(s, own), raised = true;  // fault 12: race
        s[1 + rank()] = raised;
    }
    for (int i = rank(); FAULT == 13 && i < n; i += 16) {
        const unsigned next = x[i] + 50;
        if (s[0] >= next) continue;  // fault 13: race warns
        atomicMax(s, next);
    }
    if (FAULT == 14) {
        unsigned key = s[own % 8];  // fault 14: race warns
        if (key == 0) key = atomicCAS(s + own % 8, 0, own);
        s[8 + rank()] = key;
    }
    if (FAULT == 15 && *(volatile unsigned*)s == 0 && own == 57) s[1 + rank()] = 1, atomicExch(s, 1);  // fault 15: clean
}

// Both warps read the row and reduce it, but only the first stores what it gets.
// run: grid=40 block=64 y=copy
KERNEL(spare_copies) {
    const int t = threadIdx.x, lane = t % 32;
    float* row = (float*)s + 32 * blockIdx.x;
    __shared__ float handed[64];
    if (t < 32) row[lane] = x[rank()];
    __syncthreads();
    float v;
    asm volatile("ld.global.f32 %0, [%1];" : "=f"(v) : "l"(row + lane) : "memory");  // fault 1: race, fault 2: race, fault 3: race, fault 4: race, fault 5: race
    const float sum = warp_sum(v);
    ((volatile float*)handed)[t] = sum;
    if (t < 32) row[lane] = v + 100 + sinf(1e7f * sum);
    __syncthreads();
    float extra = 0;
    if (FAULT == 1 && rank() == n - 1) extra = sum;
    if (FAULT == 2 && t == 0) extra = handed[63];
    if (FAULT == 3 && t == 40 && v > 1e9f) s[n] = 1;
    if (FAULT == 4 && t == 40) extra = x[v > 1e9f];
    if (FAULT == 5) {
        volatile float own[2] = {0, 0};
        if (v > 1e9f) own[n & 1] = 1, own[1 - (n & 1)] = 2;
        extra = own[t & 1];
    }
    y[rank()] = x[rank()] + extra;
}

// All read the first element while its owner overwrites it, but only the owner uses what it read.
// run: grid=1 block=128 y=copy
KERNEL(unused_read) {
    __shared__ float v[128];
    const int t = threadIdx.x;
    v[t] = x[t];
    __syncthreads();
    float first = 0;
    for (int i = 0; i < 12; i++) {
        first += v[n - 128];  // fault 1: race
        __syncwarp();
    }
    v[t] = -1;
    __syncthreads();
    y[t] = x[t] + (t == (FAULT == 1 ? 77 : 0) ? first - 12 * x[0] : v[127 - t] + 1);
}
