// Attention for lengths that are multiples of 128, so that even its least trial is costly. A thread takes a query.
#pragma once

// The query sees so many keys.
__device__ inline void attend(const float* q, const float* k, const float* v, float* y, int length, float scale, int seen) {
    const long long row = blockIdx.x * 128LL + threadIdx.x, first = row / length * length;
    float query[64], out[64] = {}, top = -INFINITY, sum = 0;
#pragma unroll
    for (int d = 0; d < 64; d++) query[d] = q[row * 64 + d];
    for (int j = 0; j < seen; j++) {
        float score = 0;
#pragma unroll
        for (int d = 0; d < 64; d++) score += query[d] * k[(first + j) * 64 + d];
        score *= scale;
        const float next = fmaxf(top, score), shrink = expf(top - next), weight = expf(score - next);
        top = next;
        sum = sum * shrink + weight;
#pragma unroll
        for (int d = 0; d < 64; d++) out[d] = out[d] * shrink + weight * v[(first + j) * 64 + d];
    }
#pragma unroll
    for (int d = 0; d < 64; d++) y[row * 64 + d] = out[d] / sum;
}
