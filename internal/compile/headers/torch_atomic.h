// The atomic additions of PyTorch's Atomic.cuh.
#pragma once

__device__ inline c10::Half atomicAdd(c10::Half* at, c10::Half value) { return atomicAdd(reinterpret_cast<__half*>(at), __half(value)); }

__device__ inline c10::BFloat16 atomicAdd(c10::BFloat16* at, c10::BFloat16 value) {
  return atomicAdd(reinterpret_cast<__nv_bfloat16*>(at), value.operator __nv_bfloat16());
}

template <class Addend> __device__ int64_t gpuAtomicAdd(int64_t* at, Addend value) {
  return atomicAdd(reinterpret_cast<unsigned long long*>(at), int64_t(value));
}

template <class Value, class Addend> __device__ Value gpuAtomicAdd(Value* at, Addend value) { return atomicAdd(at, Value(value)); }
template <class Value, class Addend> __device__ void gpuAtomicAddNoReturn(Value* at, Addend value) { gpuAtomicAdd(at, value); }
