// What device code takes from PyTorch's headers.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

// NVRTC refuses __host__ on a variable, where nvcc only warns.
#define C10_HOST_DEVICE __device__
#define C10_DEVICE __device__
#define C10_HOST __host__
#define C10_ALWAYS_INLINE __forceinline__
#define C10_NOINLINE __noinline__
#define C10_RESTRICT __restrict__
#define C10_UNUSED [[maybe_unused]]
#define C10_LIKELY(condition) (condition)
#define C10_UNLIKELY(condition) (condition)
#define C10_WARP_SIZE 32
#define C10_LAUNCH_BOUNDS_1(threads) __launch_bounds__(threads)
#define C10_LAUNCH_BOUNDS_2(threads, blocks) __launch_bounds__(threads, blocks)
#define CUDA_KERNEL_ASSERT(condition) assert(condition)

namespace c10 {

// Each rounds its result to 16 bits, unless the other operand is a float or a double.
#define KSPEC_OPERATOR(Narrow, op)                                                                 \
  __device__ inline Narrow operator op(const Narrow& a, const Narrow& b) { return float(a) op float(b); } \
  __device__ inline Narrow& operator op##=(Narrow& a, const Narrow& b) { return a = a op b; }      \
  __device__ inline float& operator op##=(float& a, const Narrow& b) { return a op## = float(b); } \
  KSPEC_MIXED(Narrow, op, float, float)                                                            \
  KSPEC_MIXED(Narrow, op, double, double)                                                          \
  KSPEC_MIXED(Narrow, op, int, Narrow)                                                             \
  KSPEC_MIXED(Narrow, op, int64_t, Narrow)

#define KSPEC_MIXED(Narrow, op, Other, Result)                                        \
  __device__ inline Result operator op(Narrow a, Other b) { return Result(a) op Result(b); } \
  __device__ inline Result operator op(Other a, Narrow b) { return Result(a) op Result(b); }

#define KSPEC_NARROW(Narrow, Native, narrow, widen, toBits, fromBits)                  \
  struct alignas(2) Narrow {                                                           \
    unsigned short x;                                                                  \
    struct from_bits_t {};                                                             \
    __device__ static constexpr from_bits_t from_bits() { return {}; }                 \
    Narrow() = default;                                                                \
    __device__ constexpr Narrow(unsigned short bits, from_bits_t) : x(bits) {}         \
    __device__ Narrow(float value) : x(toBits(narrow(value))) {}                       \
    __device__ Narrow(const Native& value) : x(toBits(value)) {}                       \
    __device__ operator float() const { return widen(fromBits(x)); }                   \
    __device__ KSPEC_CONVERSION operator Native() const { return fromBits(x); }        \
  };                                                                                   \
  __device__ inline Narrow operator-(const Narrow& a) { return -float(a); }            \
  __device__ inline Narrow __ldg(const Narrow* at) { return ::__ldg(reinterpret_cast<const Native*>(at)); } \
  KSPEC_OPERATOR(Narrow, +) KSPEC_OPERATOR(Narrow, -) KSPEC_OPERATOR(Narrow, *) KSPEC_OPERATOR(Narrow, /)

#define KSPEC_CONVERSION
KSPEC_NARROW(Half, __half, __float2half, __half2float, __half_as_ushort, __ushort_as_half)
#undef KSPEC_CONVERSION
#define KSPEC_CONVERSION explicit
KSPEC_NARROW(BFloat16, __nv_bfloat16, __float2bfloat16, __bfloat162float, __bfloat16_as_ushort, __ushort_as_bfloat16)

// An 8-bit float with a code for its greatest finite value, for NaN, and for what lies beyond the greatest.
// Where NaN takes the code of -0, zero has no sign.
template <int mantissa, int bias, unsigned greatest, unsigned notANumber, unsigned beyond> struct Float8Format {
  __device__ static float widen(unsigned char bits) {
    const unsigned code = bits & 0x7f, exponent = code >> mantissa, fraction = code & ((1 << mantissa) - 1);
    if (bits == notANumber || code > greatest && code != beyond) return NAN;
    const float unit = __int_as_float((127 + (exponent ? exponent : 1) - bias - mantissa) << 23);
    const float size = code > greatest ? INFINITY : unit * (exponent ? fraction + (1 << mantissa) : fraction);
    return bits & 0x80 ? -size : size;
  }

  __device__ static unsigned char narrow(float value) {
    const unsigned sign = __float_as_uint(value) >> 24 & 0x80;
    if (value != value) return sign | notANumber;
    const float size = fminf(fabsf(value), 0x1p20f);
    const int exponent = max((__float_as_int(size) >> 23) - 127, 1 - bias);
    const unsigned code = ((exponent + bias - 1) << mantissa) + __float2int_rn(size * __int_as_float((127 + mantissa - exponent) << 23));
    return code == 0 && notANumber == 0x80 ? 0 : sign | (code > greatest ? beyond : code);
  }
};

#define KSPEC_FP8(Name, ...)                                                \
  struct Name {                                                             \
    unsigned char x;                                                        \
    using Format = Float8Format<__VA_ARGS__>;                               \
    struct from_bits_t {};                                                  \
    __device__ static constexpr from_bits_t from_bits() { return {}; }      \
    Name() = default;                                                       \
    __device__ constexpr Name(unsigned char bits, from_bits_t) : x(bits) {} \
    __device__ Name(float value) : x(Format::narrow(value)) {}              \
    __device__ operator float() const { return Format::widen(x); }          \
    __device__ bool isnan() const { return float(*this) != float(*this); }  \
  };                                                                        \
  __device__ inline Name operator-(const Name& a) { return -float(a); }     \
  KSPEC_OPERATOR(Name, +) KSPEC_OPERATOR(Name, -) KSPEC_OPERATOR(Name, *) KSPEC_OPERATOR(Name, /)

KSPEC_FP8(Float8_e4m3fn, 3, 7, 0x7e, 0x7f, 0x7e)
KSPEC_FP8(Float8_e5m2, 2, 15, 0x7b, 0x7f, 0x7c)
KSPEC_FP8(Float8_e4m3fnuz, 3, 8, 0x7f, 0x80, 0x80)
KSPEC_FP8(Float8_e5m2fnuz, 2, 16, 0x7f, 0x80, 0x80)

}  // namespace c10

#ifdef KSPEC_LIMITS
#define KSPEC_LIMIT(Narrow, name, bits) \
  __device__ static constexpr c10::Narrow name() { return {bits, c10::Narrow::from_bits()}; }
#define KSPEC_NARROW_LIMITS(Narrow, least, most, step, infinite)                                     \
  template <> struct std::numeric_limits<c10::Narrow> {                                              \
    static constexpr bool is_specialized = true, is_signed = true, is_integer = false, has_infinity = true; \
    KSPEC_LIMIT(Narrow, min, least) KSPEC_LIMIT(Narrow, max, most) KSPEC_LIMIT(Narrow, lowest, most | 0x8000) \
    KSPEC_LIMIT(Narrow, epsilon, step) KSPEC_LIMIT(Narrow, infinity, infinite)                       \
    KSPEC_LIMIT(Narrow, quiet_NaN, infinite | least >> 1) KSPEC_LIMIT(Narrow, denorm_min, 1)         \
  };
KSPEC_NARROW_LIMITS(Half, 0x0400, 0x7bff, 0x1400, 0x7c00)
KSPEC_NARROW_LIMITS(BFloat16, 0x0080, 0x7f7f, 0x3c00, 0x7f80)
#define KSPEC_FP8_LIMITS(Narrow, least, most, step, notANumber)                                               \
  template <> struct std::numeric_limits<c10::Narrow> {                                                       \
    static constexpr bool is_specialized = true, is_signed = true, is_integer = false;                        \
    KSPEC_LIMIT(Narrow, min, least) KSPEC_LIMIT(Narrow, max, most) KSPEC_LIMIT(Narrow, lowest, most | 0x80)   \
    KSPEC_LIMIT(Narrow, epsilon, step) KSPEC_LIMIT(Narrow, quiet_NaN, notANumber) KSPEC_LIMIT(Narrow, denorm_min, 1) \
  };
KSPEC_FP8_LIMITS(Float8_e4m3fn, 0x08, 0x7e, 0x20, 0x7f)
KSPEC_FP8_LIMITS(Float8_e5m2, 0x04, 0x7b, 0x34, 0x7f)
KSPEC_FP8_LIMITS(Float8_e4m3fnuz, 0x08, 0x7f, 0x28, 0x80)
KSPEC_FP8_LIMITS(Float8_e5m2fnuz, 0x04, 0x7f, 0x38, 0x80)
#endif

namespace at {

using namespace c10;

template <class Value> struct OpMathType { using type = Value; };
template <> struct OpMathType<Half> { using type = float; };
template <> struct OpMathType<BFloat16> { using type = float; };
template <class Value> using opmath_type = typename OpMathType<Value>::type;

template <class Value, bool onGPU> struct AccumulateType { using type = opmath_type<Value>; };
template <> struct AccumulateType<float, false> { using type = double; };
template <bool onGPU> struct AccumulateType<__half, onGPU> { using type = float; };
template <bool onGPU> struct AccumulateType<signed char, onGPU> { using type = int64_t; };
template <bool onGPU> struct AccumulateType<unsigned char, onGPU> { using type = int64_t; };
template <bool onGPU> struct AccumulateType<short, onGPU> { using type = int64_t; };
template <bool onGPU> struct AccumulateType<int, onGPU> { using type = int64_t; };
template <class Value, bool onGPU> using acc_type = typename AccumulateType<Value, onGPU>::type;

template <class Value> struct DefaultPtrTraits { using PtrType = Value*; };
template <class Value> struct RestrictPtrTraits { using PtrType = Value* __restrict__; };

template <class Value, size_t rank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
struct TensorAccessor {
  typename Traits<Value>::PtrType data_;
  const Index *sizes_, *strides_;

  __device__ Index size(Index axis) const { return sizes_[axis]; }
  __device__ Index stride(Index axis) const { return strides_[axis]; }
  __device__ Value* data() const { return data_; }
  __device__ decltype(auto) operator[](Index i) const {
    if constexpr (rank == 1) return data_[strides_[0] * i];
    else return TensorAccessor<Value, rank - 1, Traits, Index>{data_ + strides_[0] * i, sizes_ + 1, strides_ + 1};
  }
};

// A kernel takes this by value: a pointer, then the sizes, then the strides.
template <class Value, size_t rank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
struct GenericPackedTensorAccessor {
  typename Traits<Value>::PtrType data_;
  Index sizes_[rank], strides_[rank];

  __device__ Index size(Index axis) const { return sizes_[axis]; }
  __device__ Index stride(Index axis) const { return strides_[axis]; }
  __device__ Value* data() const { return data_; }
  __device__ decltype(auto) operator[](Index i) const { return TensorAccessor<Value, rank, Traits, Index>{data_, sizes_, strides_}[i]; }
};

template <class Value, size_t rank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
using PackedTensorAccessor = GenericPackedTensorAccessor<Value, rank, Traits, Index>;
template <class Value, size_t rank, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<Value, rank, Traits, int32_t>;
template <class Value, size_t rank, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<Value, rank, Traits, int64_t>;

namespace native {}

}  // namespace at

namespace torch {
using namespace at;
namespace headeronly { using namespace c10; }
}
