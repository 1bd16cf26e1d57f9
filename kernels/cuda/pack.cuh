// Packs: the 16 bytes of neighbouring elements that one access moves.
#pragma once

#include "reduce.cuh"

using Pack = uint4;
constexpr int kPack = sizeof(Pack) / sizeof(T);

// Word converts one of a pack's four 32-bit words.
template <class Element>
struct Word;

template <>
struct Word<float> {
    static constexpr unsigned minus_infinity = 0xff800000u;
    static __device__ void widen(unsigned word, float* values) { values[0] = __uint_as_float(word); }
    static __device__ unsigned narrow(const float* values) { return __float_as_uint(values[0]); }
};

template <>
struct Word<__half> {
    static constexpr unsigned minus_infinity = 0xfc00fc00u;
    static __device__ void widen(unsigned word, float* values) {
        values[0] = __half2float(__ushort_as_half(word));
        values[1] = __half2float(__ushort_as_half(word >> 16));
    }
    static __device__ unsigned narrow(const float* values) {
        const __half2_raw pair = __floats2half2_rn(values[0], values[1]);
        return reinterpret_cast<const unsigned&>(pair);
    }
};

template <>
struct Word<__nv_bfloat16> {
    static constexpr unsigned minus_infinity = 0xff80ff80u;
    static __device__ void widen(unsigned word, float* values) {
        values[0] = __uint_as_float(word << 16);
        values[1] = __uint_as_float(word & 0xffff0000u);
    }
    static __device__ unsigned narrow(const float* values) {
        const __nv_bfloat162_raw pair = __floats2bfloat162_rn(values[0], values[1]);
        return reinterpret_cast<const unsigned&>(pair);
    }
};

// e^x in two instructions, with results below 2^-126 flushed to zero. Callers subtract the maximum
// before this multiplies: x * log2e - max * log2e would not be 0 at a large maximum.
__device__ inline float fast_exp(float x) {
    float result;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x * 1.4426950409f));
    return result;
}

// 1 / x within 1 ULP, in one instruction. A row's sum is at least 1, so nothing is flushed.
__device__ inline float fast_reciprocal(float x) {
    float result;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
    return result;
}

// Values is a pack widened to float.
struct Values {
    static constexpr int kWord = kPack / 4;
    float at[kPack];

    Values() = default;

    __device__ explicit Values(Pack pack) {
        Word<T>::widen(pack.x, at);
        Word<T>::widen(pack.y, at + kWord);
        Word<T>::widen(pack.z, at + 2 * kWord);
        Word<T>::widen(pack.w, at + 3 * kWord);
    }

    __device__ float max() const {
        float top = at[0];
        for (int i = 1; i < kPack; i++) top = fmaxf(top, at[i]);
        return top;
    }

    __device__ float sum() const {
        float total = at[0];
        for (int i = 1; i < kPack; i++) total += at[i];
        return total;
    }

    __device__ Values exp_minus(float top) const {
        Values result;
        for (int i = 0; i < kPack; i++) result.at[i] = fast_exp(at[i] - top);
        return result;
    }

    __device__ Pack times(float scale) const {
        float scaled[kPack];
        for (int i = 0; i < kPack; i++) scaled[i] = at[i] * scale;
        return {Word<T>::narrow(scaled), Word<T>::narrow(scaled + kWord), Word<T>::narrow(scaled + 2 * kWord),
                Word<T>::narrow(scaled + 3 * kWord)};
    }
};

// These stand in for an element and for a pack past the end of a row: they add nothing to the sum.
__device__ inline float absent() { return __uint_as_float(Word<float>::minus_infinity); }

__device__ inline Pack absent_pack() {
    constexpr unsigned word = Word<T>::minus_infinity;
    return {word, word, word, word};
}

__device__ inline unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }
