// Hopper's asynchronous instructions, each behind a plain function: barriers in shared memory, the tensor memory
// accelerator (TMA), and the matrix product of a warpgroup, which is four warps.
#pragma once

#include <cuda.h>

#include "fragments.cuh"

// A Barrier ends a phase when all its arrivals have come, and all the bytes that it was told to expect.
struct Barrier {
    unsigned long long state;

    __device__ void init(int arrivals) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals) : "memory");
    }

    __device__ void arrive_expecting(int bytes) {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes) : "memory");
    }

    // Arrives at the barrier that lies at this place in a block of the cluster.
    __device__ void arrive_in(int block) {
        unsigned remote;
        asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(remote) : "r"(shared_address(this)), "r"(block));
        asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(remote) : "memory");
    }

    // Waits for the end of an even or an odd phase. On a new barrier, the odd one counts as having ended.
    __device__ void wait(int parity) {
        for (unsigned ended = 0; !ended;) {
            asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                         : "=r"(ended)
                         : "r"(shared_address(this)), "r"(parity)
                         : "memory");
        }
    }
};

__device__ inline void sync_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

// Barrier 0 is that of __syncthreads.
__device__ inline void sync_warpgroup(int group) { asm volatile("bar.sync %0, 128;" ::"r"(group + 1) : "memory"); }

// Lets TMA see what this thread has written to shared memory.
__device__ inline void fence_for_tma() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// Copies a box of a matrix to shared memory, and counts its bytes at a barrier. What lies outside the matrix is 0.
__device__ inline void load_box(void* to, const CUtensorMap& map, int row, int col, Barrier& barrier) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                 ::"r"(shared_address(to)), "l"(&map), "r"(col), "r"(row), "r"(shared_address(&barrier))
                 : "memory");
}

// The same, to that place and that barrier in each of the cluster's blocks.
__device__ inline void multicast_box(void* to, const CUtensorMap& map, int row, int col, Barrier& barrier, int blocks) {
    const unsigned short mask = (1 << blocks) - 1;
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
                 " [%0], [%1, {%2, %3}], [%4], %5;"
                 ::"r"(shared_address(to)), "l"(&map), "r"(col), "r"(row), "r"(shared_address(&barrier)), "h"(mask)
                 : "memory");
}

// Starts to copy a box to a matrix. What lies outside the matrix is dropped.
__device__ inline void store_box(const CUtensorMap& map, int row, int col, const void* from) {
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
                 ::"l"(&map), "r"(col), "r"(row), "r"(shared_address(from))
                 : "memory");
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

// Waits until all but the last few of this thread's stores have read their boxes.
template <int kLeft>
__device__ void wait_for_stores() {
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(kLeft) : "memory");
}

// Stores a warp's four 8x8 parts. Each eight lanes give the addresses of the rows of one.
__device__ inline void store_parts(void* row, const Operand& parts) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                 ::"r"(shared_address(row)), "r"(parts.at[0]), "r"(parts.at[1]), "r"(parts.at[2]), "r"(parts.at[3])
                 : "memory");
}

// Tells wgmma of a matrix whose rows are 128 swizzled bytes, so that 1024 bytes lead from eight rows to the next eight.
__device__ inline unsigned long long descriptor(const T* start) {
    constexpr unsigned long long kStride = 1024 / 16, kSwizzle128 = 1;
    return (shared_address(start) & 0x3ffff) / 16 | kStride << 32 | kSwizzle128 << 62;
}

// The operands of an instruction that takes all of a WideSums.
#define SUMS_4(i) "+f"(at[i].at[0]), "+f"(at[i].at[1]), "+f"(at[i].at[2]), "+f"(at[i].at[3])
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 1), SUMS_4(i + 2), SUMS_4(i + 3)
#define SUMS_64(i) SUMS_16(i), SUMS_16(i + 4), SUMS_16(i + 8), SUMS_16(i + 12)
#define SUMS_128 SUMS_64(0), SUMS_64(16)

#define WGMMA(TYPE)                                                                                  \
    asm volatile("{ .reg .pred adds; setp.ne.u32 adds, %130, 0;"                                     \
                 "wgmma.mma_async.sync.aligned.m64n256k16.f32." TYPE "." TYPE " {"                   \
                 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,"    \
                 "%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,"  \
                 "%42,%43,%44,%45,%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,"  \
                 "%62,%63,%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79,%80,%81,"  \
                 "%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95,%96,%97,%98,%99,%100,"     \
                 "%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111,%112,%113,%114,%115,%116,"  \
                 "%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127"                            \
                 "}, %128, %129, adds, 1, 1, 0, 0; }"                                                \
                 : SUMS_128                                                                          \
                 : "l"(descriptor(a)), "l"(descriptor(b)), "r"(int(adds))                            \
                 : "memory")

// WideSums is one thread's part of a warpgroup's 64x256 sums. Each warp has 16 of the rows.
struct WideSums {
    Sums at[32];

    // Products go in batches, which the tensor cores work through while the warpgroup goes on.
    __device__ void begin_batch() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
    __device__ void end_batch() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

    // Starts to add a[64][16] * transpose(b[256][16]) to the sums, or to put it in their place.
    __device__ void multiply(const T* a, const T* b, bool adds) {
        if constexpr (kIsHalf<T>) {
            WGMMA("f16");
        } else {
            WGMMA("bf16");
        }
    }

    __device__ void wait_for_all_but_last_batch() { asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory"); }

    // It names the sums, so that the compiler reads none of them any earlier.
    __device__ void wait() { asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS_128::"memory"); }
};
