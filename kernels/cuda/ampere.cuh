// Ampere's asynchronous copy and the matrix product of a warp, each behind a plain function.
#pragma once

#include "fragments.cuh"

// Starts to copy a pack to shared memory, or to fill its place with zeros.
__device__ inline void copy_pack(T* to, const T* from, bool exists) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from), "r"(exists ? 16 : 0)
                 : "memory");
}

// Waits for the copies of all the block's threads.
__device__ inline void wait_for_copies() {
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
}

// Loads a warp's four 8x8 parts. Each eight lanes give the addresses of the rows of one.
__device__ inline Operand load_parts(const T* row) {
    Operand parts;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(parts.at[0]), "=r"(parts.at[1]), "=r"(parts.at[2]), "=r"(parts.at[3])
                 : "r"(shared_address(row))
                 : "memory");
    return parts;
}

// The same, but it transposes each part.
__device__ inline Operand load_transposed_parts(const T* row) {
    Operand parts;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(parts.at[0]), "=r"(parts.at[1]), "=r"(parts.at[2]), "=r"(parts.at[3])
                 : "r"(shared_address(row))
                 : "memory");
    return parts;
}

#define MMA(TYPE)                                                                                               \
    asm("mma.sync.aligned.m16n8k16.row.col.f32." TYPE "." TYPE ".f32"                                           \
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                                      \
        : "+f"(sums[side].at[0]), "+f"(sums[side].at[1]), "+f"(sums[side].at[2]), "+f"(sums[side].at[3])        \
        : "r"(a.at[0]), "r"(a.at[1]), "r"(a.at[2]), "r"(a.at[3]), "r"(b.at[2 * side]), "r"(b.at[2 * side + 1]))

// Adds a * transpose(b) to two neighbouring Sums. The parts of a go down first, and those of b across.
__device__ inline void multiply(Sums* sums, const Operand& a, const Operand& b) {
#pragma unroll
    for (int side = 0; side < 2; side++) {
        if constexpr (kIsHalf<T>) {
            MMA("f16");
        } else {
            MMA("bf16");
        }
    }
}
