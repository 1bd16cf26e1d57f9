// What device code takes from the C and C++ standard headers, which NVRTC lacks. It comes before every source.

// libcu++ and cooperative groups declare some of these again, so the 64-bit types must be long long as theirs are.
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long long uint64_t;
typedef long long intptr_t;
typedef unsigned long long uintptr_t;
typedef long long intmax_t;
typedef unsigned long long uintmax_t;
typedef uint8_t u_int8_t;
typedef uint16_t u_int16_t;
typedef uint32_t u_int32_t;
typedef uint64_t u_int64_t;
typedef int8_t __int8_t;
typedef int16_t __int16_t;
typedef int32_t __int32_t;
typedef int64_t __int64_t;
typedef uint8_t __uint8_t;
typedef uint16_t __uint16_t;
typedef uint32_t __uint32_t;
typedef uint64_t __uint64_t;
typedef long ssize_t;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

// nvcc includes cuda_runtime.h in every file.
#ifndef CUDART_VERSION
#define CUDART_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)
#endif

// nvcc has these from its host compiler.
#define __extension__
#define register
template <class Value> struct kspec_plain { using type = Value; };
template <class Value> struct kspec_plain<Value&> { using type = Value; };
#define __typeof__(...) typename kspec_plain<decltype(__VA_ARGS__)>::type
#define typeof __typeof__
#define __builtin_inff() INFINITY
#define __builtin_huge_valf() INFINITY
#define __builtin_nanf(payload) NAN
#define offsetof(Struct, member) ((size_t)__INTADDR__(&((Struct*)0)->member))

// With nvcc int64_t is long, so files mix the two.
namespace kspec_mixed {
template <class A, class B> struct Either {};
template <> struct Either<long, long long> { using type = long long; };
template <> struct Either<long long, long> { using type = long long; };
template <> struct Either<unsigned long, unsigned long long> { using type = unsigned long long; };
template <> struct Either<unsigned long long, unsigned long> { using type = unsigned long long; };
template <class A, class B> __device__ constexpr typename Either<A, B>::type min(A a, B b) { return b < a ? b : a; }
template <class A, class B> __device__ constexpr typename Either<A, B>::type max(A a, B b) { return a < b ? b : a; }
}
using kspec_mixed::min, kspec_mixed::max;

// CUDA 13 no longer has these built in. As templates they give way where they are.
template <class = void> __device__ void cudaGridDependencySynchronize() { asm volatile("griddepcontrol.wait;" ::: "memory"); }
template <class = void> __device__ void cudaTriggerProgrammaticLaunchCompletion() { asm volatile("griddepcontrol.launch_dependents;"); }

// libcu++ defines many of the macros below again, with the same values in other words.
#pragma nv_diag_suppress 47

#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-2147483647 - 1)
#define INT_MAX 2147483647
#define UINT_MAX 4294967295U
#define LONG_MIN (-9223372036854775807L - 1)
#define LONG_MAX 9223372036854775807L
#define ULONG_MAX 18446744073709551615UL
#define LLONG_MIN (-9223372036854775807LL - 1)
#define LLONG_MAX 9223372036854775807LL
#define ULLONG_MAX 18446744073709551615ULL
#define SIZE_MAX ULONG_MAX
#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LLONG_MIN
#define INT64_MAX LLONG_MAX
#define UINT64_MAX ULLONG_MAX
#define PTRDIFF_MAX LONG_MAX
#define INT32_C(value) value
#define UINT32_C(value) value##U
#define INT64_C(value) value##LL
#define UINT64_C(value) value##ULL

#define FLT_MIN 0x1p-126f
#define FLT_MAX 0x1.fffffep127f
#define FLT_TRUE_MIN 0x1p-149f
#define FLT_EPSILON 0x1p-23f
#define FLT_MANT_DIG 24
#define FLT_DIG 6
#define FLT_RADIX 2
#define FLT_MIN_EXP (-125)
#define FLT_MAX_EXP 128
#define MAXFLOAT FLT_MAX
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_EPSILON 0x1p-52
#define DBL_MANT_DIG 53

// These are constant expressions, which __int_as_float is not, and CUDA 12.2 has no bit cast.
// The quotients have names, since in a macro they would be computed at run time.
constexpr float kspec_infinity = 1.0f / 0.0f, kspec_nan = 0.0f / 0.0f;
#define INFINITY (+kspec_infinity)
#define NAN (+kspec_nan)
#define HUGE_VALF INFINITY
#define HUGE_VAL (double(kspec_infinity))

#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PIf 3.14159265f
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476

namespace std {

using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t;
using ::intptr_t, ::uintptr_t, ::size_t, ::ptrdiff_t, ::printf, ::memcpy, ::memset;
using ::abs, ::fabs, ::fmin, ::fmax, ::fma, ::fmod, ::copysign, ::isnan, ::isinf, ::isfinite, ::signbit;
using ::floor, ::ceil, ::trunc, ::round, ::rint, ::nearbyint, ::lround, ::lrint, ::ldexp, ::frexp, ::modf;
using ::exp, ::exp2, ::expm1, ::log, ::log2, ::log10, ::log1p, ::pow, ::sqrt, ::cbrt, ::hypot, ::erf, ::erfc;
using ::sin, ::cos, ::tan, ::asin, ::acos, ::atan, ::atan2, ::sinh, ::cosh, ::tanh, ::asinh, ::acosh, ::atanh;
using ::lgamma, ::tgamma, ::expf, ::logf, ::powf, ::sqrtf, ::sinf, ::cosf, ::tanhf, ::fabsf, ::fminf, ::fmaxf;
using kspec_mixed::min, kspec_mixed::max;
using ::remainder, ::scalbn, ::nextafter, ::fdim, ::llround, ::llrint, ::ilogb, ::logb, ::intmax_t, ::uintmax_t;
using ::erff, ::erfcf, ::exp2f, ::expm1f, ::log2f, ::log10f, ::log1pf, ::floorf, ::ceilf, ::truncf, ::roundf, ::rintf, ::nearbyintf;
using ::fmaf, ::fmodf, ::copysignf, ::tanf, ::atanf, ::atan2f, ::sinhf, ::coshf, ::cbrtf, ::hypotf, ::ldexpf;

// These compare as the standard says, which treats NaN otherwise than CUDA's ::min and ::max.
template <class Value> __device__ constexpr const Value& min(const Value& a, const Value& b) { return b < a ? b : a; }
template <class Value> __device__ constexpr const Value& max(const Value& a, const Value& b) { return a < b ? b : a; }
template <class Value> __device__ constexpr const Value& clamp(const Value& v, const Value& low, const Value& high) {
  return v < low ? low : high < v ? high : v;
}

}  // namespace std
