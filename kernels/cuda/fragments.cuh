// Fragments: the small matrices that a warp holds in its registers for the tensor cores.
//
// A lane has two neighbouring elements of each 8x8 part: those of row lane / 4, from column lane % 4 * 2.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "pack.cuh"

template <class Element>
constexpr bool kIsHalf = false;
template <>
constexpr bool kIsHalf<__half> = true;

// Sums is 16x8 floats: at[0] and at[1] are of the upper part, and at[2] and at[3] of the lower.
struct Sums {
    float at[4];
};

// Operand is 16x16 of T, with a word for each of its four parts.
struct Operand {
    unsigned at[4];
};

// The parts of the result go down first.
__device__ inline Operand rounded(const Sums& left, const Sums& right) {
    return {Word<T>::narrow(left.at), Word<T>::narrow(left.at + 2), Word<T>::narrow(right.at), Word<T>::narrow(right.at + 2)};
}

// Swizzled is a matrix in shared memory whose rows have their packs shuffled, so that the same pack of eight rows lies
// in eight different groups of banks. With 64 columns, it is the layout that TMA and wgmma call the 128-byte swizzle.
template <int kRows, int kCols>
struct Swizzled {
    T at[kRows][kCols];

    __device__ T* pack(unsigned row, unsigned index) { return &at[row][(index ^ row % 8) * kPack]; }

    // The address that this lane gives when its warp moves the 16x16 tile at a row and a column, part by part:
    // down first, or across first.
    __device__ T* tile_down(int row, int col) { return in_tile(row, col, threadIdx.x % 16, threadIdx.x / 16 % 2); }
    __device__ T* tile_across(int row, int col) {
        return in_tile(row, col, threadIdx.x / 16 % 2 * 8 + threadIdx.x % 8, threadIdx.x / 8 % 2);
    }

    // What does not depend on the lane is added last, and so costs no register.
    __device__ T* in_tile(int row, int col, unsigned own_row, unsigned own_pack) {
        return pack(own_row, col % 64 / kPack + own_pack) + row * kCols + col / 64 * 64;
    }
};
