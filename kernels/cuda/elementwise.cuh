// What the elementwise kernels share.
#pragma once

// The 16-bit types compute in float, and the others in themselves.
template <class Element>
__device__ Element widen(Element value) { return value; }
__device__ inline float widen(__half value) { return float(value); }
__device__ inline float widen(__nv_bfloat16 value) { return float(value); }

// Calls visit with each index below n among the block's kBlock, kStep of them at a time.
template <int kBlock, int kStep, class Visit>
__device__ void each_index(long long n, Visit visit) {
    static_assert(kBlock % kStep == 0, "STEP must divide BLOCK");
    const long long start = (long long)blockIdx.x * kBlock;
#pragma unroll 1
    for (long long step = start; step < start + kBlock && step < n; step += kStep) {
#pragma unroll 1
        for (int i = threadIdx.x; i < kStep && step + i < n; i += blockDim.x) visit(step + i);
    }
}
