// Reductions that the softmax kernels share.
#pragma once

// A maximum starts here and not at -inf. Where all that a thread sees is -inf, x - max is then
// -inf, whose exponential is 0, and not -inf - -inf, which is NaN.
constexpr float kLowest = -3.402823466e38f;

constexpr int kWarp = 32;
constexpr unsigned kAllLanes = 0xffffffffu;

struct Max {
    static constexpr float identity = kLowest;
    __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

struct Sum {
    static constexpr float identity = 0.0f;
    __device__ float operator()(float a, float b) const { return a + b; }
};

// Gives each lane the result over its group of `lanes` neighbours, a power of two or else at least
// a warp. The whole warp must call it.
template <class Op>
__device__ float warp_reduce(float value, Op op, int lanes = kWarp) {
#pragma unroll
    for (int distance = kWarp / 2; distance > 0; distance /= 2) {
        if (distance < lanes) value = op(value, __shfl_xor_sync(kAllLanes, value, distance));
    }
    return value;
}

// Gives each thread the result over a one-dimensional block of whole warps, all of which must call it.
template <class Op>
__device__ float block_reduce(float value, Op op) {
    __shared__ float of_warp[kWarp];
    const int lane = threadIdx.x % kWarp;

    value = warp_reduce(value, op);
    if (lane == 0) of_warp[threadIdx.x / kWarp] = value;
    __syncthreads();
    value = lane < blockDim.x / kWarp ? of_warp[lane] : Op::identity;
    __syncthreads();  // The next call may write of_warp only when all have read it.
    return warp_reduce(value, op);
}
