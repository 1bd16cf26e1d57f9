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

// A look saves an atomic only if it tests that atomic's own operand, and all updates go the same way.
// run: grid=1 block=64 y=copy
KERNEL(look_at_the_wrong_thing) {
    __shared__ int top;
    __shared__ float peak;
    __shared__ long long wide;
    const int t = threadIdx.x, own = x[t];
    if (t == 0) top = 9, peak = 0, wide = 0;
    __syncthreads();
    if (FAULT == 1 && top < t + 1) atomicMax(&top, 100 - t);  // fault 1: race
    if (FAULT == 2 && top < t + 1) atomicMax(&top, t + 1);  // fault 2: race warns
    if (FAULT == 3 && top < t - 20) atomicMax((unsigned*)&top, t - 20);  // fault 3: race
    if (FAULT == 4 && top > own) atomicMax(&top, own);  // fault 4: race
    if (FAULT == 5 && t % 2 && top > own) atomicMin(&top, own);  // fault 5: race warns
    if (FAULT == 6 && t == 40) atomicExch(&top, 0);
    if (FAULT == 7 && t == 40) atomicMin(&top, 0);
    if (FAULT == 8 && t == 40) atomicMax(&top, 7);
    if (FAULT >= 6 && FAULT <= 8 && t == 0 && top < 5) atomicMax(&top, 5);  // fault 6: race, fault 7: race, fault 8: race warns
    if (FAULT == 9 && peak < fabsf(x[t])) atomicMax((int*)&peak, __float_as_int(fabsf(x[t])));  // fault 9: race warns
    if (FAULT == 10 && peak < fabsf(x[t])) atomicMax((int*)&peak, __float_as_int(2 * fabsf(x[t])));  // fault 10: race
    if (FAULT == 11 && peak < x[t]) {  // fault 11: race warns
        if (x[t] >= 0) atomicMax((int*)&peak, __float_as_int(x[t]));
        else atomicMin((unsigned*)&peak, __float_as_uint(x[t]));
    }
    if (FAULT == 12 && wide < own) atomicMax(&wide, (long long)own);  // fault 12: race warns
    if (FAULT == 13 && !(top >> t % 8 & 1)) atomicOr(&top, 2 << t % 8);  // fault 13: race
    if (FAULT == 14 && top >> t % 8 & 1) atomicAnd(&top, ~(1 << t % 8));  // fault 14: race warns
    if (FAULT == 15 && *(volatile int*)&top < t + 1) atomicMax(&top, 100 - t);  // fault 15: race
    for (int i = 0; FAULT == 16 && i < n / 8; i++) {  // fault 16: clean
        if (((volatile int*)s)[64 + i] > own + i) atomicMin((int*)s + 64 + i, own + i);
    }
    __syncthreads();
    s[t] = top + peak + wide;
    y[t] = x[t];
}

// Each thread takes a ticket. A guess is one only once a swap has confirmed it.
// run: grid=2 block=64 y=copy
KERNEL(guess_of_a_swap) {
    volatile unsigned* steady = s;
    unsigned ticket = 0, guess;
    if (FAULT <= 3) {
        const unsigned first = FAULT == 2 ? *steady : *s;  // fault 1: race, fault 2: race
        ticket = first;
        do guess = ticket, ticket = atomicCAS(s, guess, guess + 1);
        while (ticket != guess);
        if (FAULT == 1 || FAULT == 2) ticket = first;
        if (FAULT == 3) ticket = guess;  // fault 3: clean
    }
    if (FAULT == 4) {  // fault 4: clean
        do ticket = *steady;
        while (atomicCAS(s, ticket, ticket + 1) != ticket);
    }
    if (FAULT == 5) {  // fault 5: clean
        while ((ticket = *s) < 40 && atomicCAS(s, ticket, ticket + 1) != ticket) {
        }
    }
    if (FAULT == 6 || FAULT == 7) {  // fault 6: clean
        guess = *s;  // fault 7: race
        if (atomicCAS(s, guess, guess + 1) == guess) s[1 + rank()] = guess + 1;
        if (FAULT == 7) ticket = guess;
    }
    if (FAULT == 8) {
        atomicAdd(s, 1);
        ticket = atomicCAS(s + 1 + rank(), *s, 1);  // fault 8: race
    }
    for (int i = rank(); FAULT == 9 && i < n; i += 16) {  // fault 9: clean
        unsigned* word = (unsigned*)((size_t)((char*)s + i % 4) & ~3ull);
        unsigned seen = *word;
        while (__uint_as_float(seen) < x[i]) {
            guess = seen, seen = atomicCAS(word, guess, __float_as_uint(x[i]));
            if (seen == guess) break;
        }
    }
    if (FAULT == 10) {  // fault 10: clean
        do s[1 + rank()] = guess = *s, __threadfence();
        while (atomicCAS(s, guess, rank()) != guess);
    }
    if (FAULT == 11 || FAULT == 12) {
        const unsigned first = ticket = *s;  // fault 11: race, fault 12: race
        if (FAULT == 11 && first == 0) s[1 + rank()] = 1;
        do guess = ticket, ticket = atomicCAS(s, guess, (FAULT == 12 ? first : guess) + 1);
        while (ticket != guess);
    }
    for (int i = 0; FAULT == 13 && i < 3; i++) {  // fault 13: clean
        ticket = s[130 + i];
        do guess = ticket, ticket = atomicCAS(s + 130 + i, guess, guess + 1);
        while (ticket != guess);
    }
    if (FAULT != 6 && FAULT != 10) s[1 + rank()] += ticket;
    y[rank()] = x[rank()];
}

// Volatile excuses flags and waits, but not data.
// run: grid=2 block=64 y=copy
KERNEL(flag_or_data) {
    volatile unsigned* v = s;
    const int t = rank();
    if (FAULT == 1) {
        v[t] = t + 1;
        if (t >= 32 && v[t % 32] == 0) s[128 + t % 64] = 0;  // fault 1: race
    }
    if (FAULT == 2 || FAULT == 3) {  // fault 3: clean
        if (t == 70) {
            s[1] = 5;
            if (FAULT == 3) __threadfence();
            v[0] = 1;
        }
        if (t % 64 == 40 && v[0]) __threadfence(), s[2 + t] = FAULT == 3 ? s[1] : 1;  // fault 2: race
    }
    if (FAULT == 4 && t % 32 == 0 && !v[0] && t == 64 * (n > 0)) v[0] = 1;  // fault 4: clean
    if (FAULT == 5 && t % 32 == 0 && v[0] < t) v[0] = t;  // fault 5: race
    if (FAULT == 6 && t == 40) v[0] = 3;
    if (FAULT == 7) atomicAdd(s, 1);
    if ((FAULT == 6 || FAULT == 7) && t == 0) {
        for (int i = 0; i < v[0]; i++) s[1 + i] = i;  // fault 6: race, fault 7: race
    }
    if (FAULT == 8) {
        if (t >= 32) v[t] = t;
        int i = 32;
        while (t == 0 && i < n && v[i] != 50) i++;  // fault 8: race
        if (t == 0) s[0] = i;
    }
    if (FAULT == 9) {  // fault 9: clean
        if (t == 70) v[0] = 1;
        for (int tries = 0; t == 0 && tries < n && !v[0]; tries++) __nanosleep(10);
    }
    if (FAULT == 10) {  // fault 10: clean
        for (int i = 1; t == 70 && i <= 9; i++) v[0] = i;
        for (int i = 0; t == 0 && i < 9;) {
            if (v[0] > i) s[++i] = 1;
        }
    }
    if (FAULT == 11) {  // fault 11: clean
        if (t % 32 == 1) v[t / 32] = 1;
        for (int sum = 0; t == 0 && sum < n / 32;) {
            sum = 0;
            for (int i = 0; i < n / 32; i++) sum += v[i];
        }
    }
    y[t] = x[t];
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
