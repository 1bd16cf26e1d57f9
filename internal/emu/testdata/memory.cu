#include "common.cuh"

__constant__ float scales[4] = {1, 1, 1, 1};
__device__ float offsets[3] = {0, 0, 0};
__device__ const float* table = offsets + 1;

// run: grid=1 block=32 shared=128 y=copy
KERNEL(bounds) {
    extern __shared__ float dynamic[];
    __shared__ float first[32], second[32];
    const int t = threadIdx.x, zero = n - 32;
    float own[8];
    for (int i = 0; i < 8; i++) own[i] = x[t] + i;
    first[t + (FAULT == 1)] = x[t - (FAULT == 2)];  // fault 1: out-of-bounds, fault 2: out-of-bounds
    second[t] = dynamic[t + (FAULT == 3)] = 0;  // fault 3: out-of-bounds
    __syncthreads();
    float v = own[zero + 8 * (FAULT == 4)];  // fault 4: out-of-bounds
    v *= scales[t % (4 + (FAULT == 5))];  // fault 5: out-of-bounds
    v += table[t % (2 + (FAULT == 6))];  // fault 6: out-of-bounds
    if (FAULT == 7) v += ((const float*)(size_t)zero)[t];  // fault 7: out-of-bounds
    if (FAULT == 8) v += ((const char*)x)[4 * n];  // fault 8: out-of-bounds
    if (FAULT == 9) ((float*)x)[t] = 100;  // fault 9: input-modified
    if (FAULT == 10) ((volatile float*)x)[t] = v;  // fault 10: clean
    y[t] = v + first[31 - t] * second[31 - t] + dynamic[31 - t];
}

// run: grid=1 block=8 n=32 y=copy
KERNEL(alignment) {
    __shared__ __align__(16) float staged[40];
    const int at = 4 * threadIdx.x, one = n / 32;
    *(float4*)(staged + at + (FAULT == 1 ? one : 0)) = *(const float4*)(x + at);  // fault 1: misaligned
    __syncthreads();
    if (FAULT == 2 && at == 0) *(double*)s = *(const double*)(x + one);  // fault 2: misaligned
    for (int i = threadIdx.x; i < n; i += 8) y[i] = staged[i];
}

// run: grid=1 block=32 n=21 y=copy
KERNEL(uninitialised) {
    __shared__ __align__(4) short v[32];
    const int t = threadIdx.x;
    if (t < n) v[t] = x[t];
    __syncthreads();
    // The last pair is half garbage, which is moved about, computed with, and dropped.
    const unsigned pair = ((volatile unsigned*)v)[t / 2];  // fault 1: uninitialised, fault 2: uninitialised, fault 3: uninitialised
    const short mine = pair >> (t % 2 * 16), other = pair >> ((1 - t % 2) * 16);
    ((volatile float*)s)[t] = sinf(other);
    if (t >= n) return;
    if (FAULT == 2 && other > 3) s[32 + t] = 1;
    y[t] = mine + (FAULT == 1 ? sinf(other) * (n - 21) : 0) + (FAULT == 3 ? x[other & 3] : 0);
}

// run: grid=2 block=32 y=copy
KERNEL(unset) {
    float own[4];
    for (int i = 0; i < 4 - (FAULT == 1); i++) own[(i + n) % 4] = x[rank()];
    if (FAULT == 2) y[rank()] += x[rank()];  // fault 2: uninitialised
    if (FAULT == 3) ((volatile float*)y)[rank()] += 1;  // fault 3: clean
    if (FAULT != 2) y[rank()] = own[threadIdx.x % 4];  // fault 1: uninitialised
}

struct Pair {
    float value;
    char tag;
    double weight;
};

__device__ __noinline__ Pair scaled(Pair p, const float* by, int index) {
    p.value *= by[index];  // a generic address
    return p;
}

__device__ __noinline__ float total(const float* v, int count) { return count == 0 ? 0 : v[count - 1] + total(v, count - 1); }
__device__ __noinline__ float same(float v) { return v; }
__device__ __noinline__ float negated(float v) { return -v; }
__device__ float (*const signs[2])(float) = {same, negated};

// run: grid=1 block=32 y=scan
KERNEL(calls) {
    __shared__ float one[1];
    float ones[2] = {1, (float)(n / 32)};
    if (threadIdx.x == 0) one[0] = 1;
    __syncthreads();
    const int t = threadIdx.x;
    const Pair p = scaled({total(x, t + 1), 'a', 2}, t % 3 == 0 ? one : t % 3 == 1 ? ones : scales, 0);
    float v = signs[t % 2](signs[t % 2](p.value));
    switch (t % 6) {
        case 0: v += p.weight - 2; break;
        case 1: v *= p.tag == 'a'; break;
        case 2: v -= s[t]; break;
        case 3: v = fmaxf(v, -1e9f); break;
        case 4: v /= n / 32; break;
    }
    y[t] = v;
}

// The low half of a pair is garbage, and only the high half is used.
// run: grid=1 block=32 y=copy
KERNEL(half_a_pair) {
    __shared__ float never[32];
    unsigned short low, high;
    unsigned pair;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(low) : "f"(((volatile float*)never)[rank()]));  // fault 1: uninitialised
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(high) : "f"(x[rank()]));
    asm("mov.b32 %0, {%1, %2};" : "=r"(pair) : "h"(low), "h"(high));
    asm("cvt.f32.f16 %0, %1;" : "=f"(y[rank()]) : "h"((unsigned short)(FAULT == 1 ? pair : pair >> 16)));
}

__device__ __noinline__ float element(const float* v, int index) { return v[index]; }

// The compiler keeps these side by side.
// run: grid=1 block=32 y=copy
KERNEL(local_arrays) {
    float first[4], second[4], table[2][4];
    struct { float a[2], b[2]; } pair;
    const int zero = n - 32, t = threadIdx.x;
    for (int i = 0; i < 4; i++) second[(i + n) % 4] = table[0][i] = table[1][i] = pair.a[i % 2] = pair.b[i % 2] = 0;
#pragma unroll 1
    for (int i = 0; i < 4 + zero + (FAULT == 1); i++) first[i] = x[t];  // fault 1: out-of-bounds
    float v = first[t % 4] + second[t % 4 - (FAULT == 2)];  // fault 2: out-of-bounds
    v += second[t % 4 + (FAULT == 3)];  // fault 3: out-of-bounds
    v += ((float*)table)[t % 8] + table[1][t % 4] + ((float*)&pair)[t % 4] + pair.b[t % 2];
    y[t] = v + element(t % 2 ? second + 3 : table[1], t % 2 ? -3 : 3);
}

// A stride this long leaps from one variable into the next.
// run: grid=1 block=32 shared=128 y=copy
KERNEL(long_overrun) {
    extern __shared__ float dynamic[];
    __shared__ float first[5000], second[5000];
    const int t = threadIdx.x;
    second[t] = dynamic[t] = 0;
    first[t + (FAULT == 1 ? 250 * n : 0)] = x[t];  // fault 1: out-of-bounds
    __syncthreads();
    // Every address fits a wgmma descriptor.
    const size_t all = __cvta_generic_to_shared(first) | __cvta_generic_to_shared(second + 4999) | __cvta_generic_to_shared(dynamic);
    y[31 - t] = first[31 - t] + second[31 - t] + dynamic[31 - t] + (all >> 18);
}

// run: grid=1 block=32 y=copy
KERNEL(undefined_lane) {
    __shared__ volatile int from[32];
    if (FAULT == 0 || threadIdx.x != 5) from[threadIdx.x] = threadIdx.x;
    y[rank()] = __shfl_sync(~0u, x[rank()], from[threadIdx.x]);  // fault 1: uninitialised
}

// Only what is declared before an array decides whether it is aligned for vectors.
// run: grid=1 block=8 n=32 y=copy
KERNEL(undeclared_alignment) {
    __shared__ volatile float before[FAULT == 1 ? 9 : 8];
    __shared__ float staged[32];
    before[threadIdx.x] = 0;
    ((float4*)staged)[threadIdx.x] = ((const float4*)x)[threadIdx.x];  // fault 1: misaligned
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += 8) y[i] = staged[i] + before[i / 4];
}

// A fault in a helper from a header also names the line that called it.
// run: grid=1 block=64 y=copy
KERNEL(fault_in_a_header) {
    put(y + rank(), x[rank()]);
    if (FAULT == 1) put(y + n, 0);  // fault 1: out-of-bounds
    if (FAULT == 2) put((float*)s, rank() + 1);  // fault 2: race
}
