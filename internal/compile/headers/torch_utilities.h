// Small helpers of ATen and c10 that kernels call. Files define many such names themselves, so only an include brings them.
#pragma once

#define CUDA_KERNEL_LOOP_TYPE(i, n, Index)                                                \
  for (int64_t kspec_##i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; kspec_##i < (n); \
       kspec_##i += int64_t(blockDim.x) * gridDim.x)                                      \
    if (Index i = kspec_##i; true)
#define CUDA_KERNEL_LOOP(i, n) CUDA_KERNEL_LOOP_TYPE(i, n, int)

namespace c10::cuda::compat {
using ::abs, ::ceil, ::copysign, ::exp, ::floor, ::log, ::log1p, ::max, ::min, ::normcdf, ::pow, ::rsqrt, ::sincos, ::sqrt, ::tan, ::tanh;
}

namespace at {

template <class Value> __device__ constexpr Value ceil_div(Value a, Value b) { return (a + b - 1) / b; }
template <class Value> __device__ constexpr Value round_up(Value a, Value b) { return ceil_div(a, b) * b; }
template <class Value> __device__ bool _isnan(Value value) { return value != value; }

namespace cuda::detail {
constexpr int CUDA_NUM_THREADS = 1024;
}

namespace native::memory {
template <class Value, int count> struct alignas(sizeof(Value) * count) aligned_vector { Value val[count]; };
}

}  // namespace at
