// The warp functions of PyTorch's DeviceUtils.
#pragma once

#define KSPEC_SHUFFLE(NAME, intrinsic)                                                                        \
  template <class Value> __device__ Value NAME(Value value, int lane, int width = 32, unsigned mask = ~0u) { \
    return intrinsic(mask, value, lane, width);                                                               \
  }                                                                                                           \
  __device__ inline c10::Half NAME(c10::Half value, int lane, int width = 32, unsigned mask = ~0u) {         \
    return intrinsic(mask, __half(value), lane, width);                                                       \
  }

KSPEC_SHUFFLE(WARP_SHFL, __shfl_sync)
KSPEC_SHUFFLE(WARP_SHFL_XOR, __shfl_xor_sync)
KSPEC_SHUFFLE(WARP_SHFL_UP, __shfl_up_sync)
KSPEC_SHUFFLE(WARP_SHFL_DOWN, __shfl_down_sync)

__device__ inline unsigned ACTIVE_MASK() { return __activemask(); }
__device__ inline void WARP_SYNC(unsigned mask = ~0u) { __syncwarp(mask); }
__device__ inline unsigned WARP_BALLOT(int predicate, unsigned mask = ~0u) { return __ballot_sync(mask, predicate); }
