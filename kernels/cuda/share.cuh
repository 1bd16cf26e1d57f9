// Shares: what the threads of a row tell each other.
#pragma once

#include "pack.cuh"

// Share sums up part of a row: its maximum, and the sum of exp(x - top) over it.
struct alignas(8) Share {
    float top, sum;
};

__device__ inline Share merge(Share a, Share b) {
    const float top = fmaxf(a.top, b.top);
    return {top, a.sum * fast_exp(a.top - top) + b.sum * fast_exp(b.top - top)};
}

__device__ inline Share warp_merge(Share share, int lanes = kWarp) {
    const float top = warp_reduce(share.top, Max(), lanes);
    return {top, warp_reduce(share.sum * fast_exp(share.top - top), Sum(), lanes)};
}
