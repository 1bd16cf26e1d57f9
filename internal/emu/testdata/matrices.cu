// These kernels copy x by multiplying it with an identity matrix.
#include <mma.h>

#include "common.cuh"

__device__ inline unsigned in_shared(const void* p) { return __cvta_generic_to_shared(p); }

// x is 12 rows of 8, in a tile of 16 by 16. Nothing writes its last four rows, which reach no output.
// run: grid=1 block=32 n=96 y=copy
KERNEL(warp_product) {
    __shared__ __align__(16) half a[16][16], b[8][16];
    const int lane = threadIdx.x, row = lane / 4, column = lane % 4 * 2;
    for (int i = lane; i < n - (FAULT == 1); i += 32) a[i / 8][i % 8] = x[i];
    for (int i = lane; i < n && FAULT != 2; i += 32) a[i / 8][8 + i % 8] = 0.f;
    for (int i = lane; i < 8 * 16; i += 32)
        if (FAULT != 3 || i % 16 < 8) b[i / 16][i % 16] = i / 16 == i % 16 ? 1.f : 0.f;
    __syncwarp();
    unsigned p[4], q[2];
    float d[4] = {};
    const unsigned from_a = in_shared(&a[lane % 16][lane / 16 * 8]), from_b = in_shared(&b[lane % 8][lane / 8 * 8]);
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];" : "=r"(p[0]), "=r"(p[1]), "=r"(p[2]), "=r"(p[3]) : "r"(from_a) : "memory");  // fault 1: uninitialised, fault 2: uninitialised
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0,%1}, [%2];" : "=r"(q[0]), "=r"(q[1]) : "r"(from_b) : "memory");  // fault 3: uninitialised
    if (FAULT == 5 && lane >= 24) return;
    if (FAULT != 4 || lane < 16)
        asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                     : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "r"(p[0]), "r"(p[1]), "r"(p[2]), "r"(p[3]), "r"(q[0]), "r"(q[1]));  // fault 4: divergent-sync, fault 5: divergent-sync
    for (int i = 0; i < 4; i++) {
        const int to = (row + i / 2 * 8) * 8 + column + i % 2;
        if (to < n) y[to] = d[i];
    }
}

// x is 15 rows of 16.
// run: grid=1 block=32 n=240 y=copy
KERNEL(fragments) {
    using namespace nvcuda::wmma;
    constexpr int PITCH = FAULT == 1 ? 20 : 24;
    __shared__ __align__(32) half a[FAULT == 2 ? 15 : 16][PITCH], b[16][16];
    __shared__ __align__(32) float c[16][16];
    for (int i = threadIdx.x; i < 256; i += 32) {
        if (i < n) a[i / 16][i % 16] = x[i];
        b[i / 16][i % 16] = i / 16 == i % 16 ? 1.f : 0.f;
    }
    fragment<matrix_a, 16, 16, 16, half, row_major> p;
    fragment<matrix_b, 16, 16, 16, half, row_major> q;
    fragment<accumulator, 16, 16, 16, float> d;
    load_matrix_sync(p, a[0], PITCH);  // fault 1: misaligned, fault 2: out-of-bounds
    load_matrix_sync(q, b[FAULT == 4 ? threadIdx.x / 31 : 0], FAULT == 5 ? 16 - threadIdx.x / 31 * 8 : 16);  // fault 4: divergent-sync, fault 5: divergent-sync
    fill_fragment(d, 0.f);
    mma_sync(d, p, q, d);
    store_matrix_sync(c[0], d, 16, mem_col_major);
    if (FAULT != 3) __syncwarp();
    for (int i = threadIdx.x; i < n; i += 32) y[i] = c[i % 16][i / 16];  // fault 3: race
}

#define ARRIVE(bar) asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(in_shared(bar)) : "memory")
#define WAIT(bar, parity) asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }" ::"r"(in_shared(bar)), "r"(parity) : "memory")
#define SUMS "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
#define WGMMA(a, b) asm volatile("wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {%0,%1,%2,%3}, %4, %5, 1, 1, 1;" : SUMS : "l"(a), "l"(b) : "memory")

// Rows of eight values lie in groups of eight, the first four values of each and then the other four.
__device__ inline int place(int i) { return i / 64 * 64 + i % 8 / 4 * 32 + i / 8 % 8 * 4 + i % 4; }
__device__ inline unsigned long long descriptor(const float* p) { return in_shared(p) >> 4 | 8ull << 16 | 16ull << 32; }

// A warp fills a stage of 64 rows, and a warpgroup multiplies it. The second time, the last rows stay as they were.
// run: grid=1 block=160 n=1000 y=copy
KERNEL(warpgroup_product) {
    __shared__ __align__(128) float a[512], b[64];
    __shared__ unsigned long long full, empty;
    const int thread = threadIdx.x, lane = thread % 32, releasers = FAULT == 1 ? 1 : 128;  // fault 1: clean
    if (thread == 0) {
        asm volatile("mbarrier.init.shared.b64 [%0], 32;" ::"r"(in_shared(&full)) : "memory");
        asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(in_shared(&empty)), "r"(releasers) : "memory");
    }
    if (thread < 64 - (FAULT == 2)) b[place(thread)] = thread / 8 == thread % 8;
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    for (int tile = 0; tile < 2; tile++) {
        if (thread >= 128) {
            WAIT(&empty, 1 - tile);
            for (int i = lane; i < min(512, n - 512 * tile); i += 32) a[place(i)] = x[512 * tile + i];  // fault 3: race, fault 4: race
            asm volatile("fence.proxy.async;" ::: "memory");
            ARRIVE(&full);
            continue;
        }
        float d[4] = {};
        WAIT(&full, tile);
        if (FAULT != 5) asm volatile("wgmma.fence.sync.aligned;" : SUMS::"memory");
        if (FAULT == 6) d[0] *= n;
        if (FAULT == 10 && thread >= 96) return;
        const auto from = descriptor(a + (FAULT == 11 ? thread / 32 * 4 : FAULT == 12 ? 64 : 0));
        if (FAULT != 13 || thread < 64) WGMMA(from, descriptor(b));  // fault 2: uninitialised, fault 5: serialised warns, fault 6: serialised warns, fault 10: divergent-sync, fault 11: divergent-sync, fault 12: out-of-bounds, fault 13: divergent-sync
        if (FAULT != 7) asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
        if (FAULT == 3) ARRIVE(&empty);
        if (FAULT != 8) asm volatile("wgmma.wait_group.sync.aligned %4;" : SUMS : "n"(FAULT == 4 || FAULT == 9 ? 1 : 0) : "memory");
        if (FAULT == 4) ARRIVE(&empty);
        for (int i = 0; i < 4; i++) {
            const int to = 512 * tile + (thread / 32 * 16 + lane / 4 + i / 2 * 8) * 8 + lane % 4 * 2 + i % 2;
            if (to < n) y[to] = d[i];  // fault 7: serialised warns, fault 8: serialised warns, fault 9: serialised warns
        }
        if (FAULT != 3 && FAULT != 4 && thread < releasers) ARRIVE(&empty);
    }
}

// Each round takes A from registers, and B from another group of eight rows, of which only the last is not zeros.
// run: grid=1 block=128 n=512 y=copy
KERNEL(factor_in_registers) {
    __shared__ __align__(128) float b[4][64];
    const int thread = threadIdx.x, row = thread / 32 * 16 + thread % 32 / 4, rounds = n / 128;
    for (int i = thread; i < 256; i += 128) b[i / 64][place(i % 64)] = i / 8 == 24 + i % 8;
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    float d[4] = {};
    unsigned a[4];
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
        // Writing the same bits again changes nothing.
        const int factor = FAULT == 2 ? min(1, n - round) : round - 2;  // fault 2: clean
        for (int i = 0; i < 4; i++) a[i] = __float_as_uint(x[(row + i % 2 * 8) * 8 + thread % 4 + i / 2 * 4] * factor);  // fault 1: race
        asm volatile("wgmma.fence.sync.aligned;" : SUMS::"memory");
        asm volatile("wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, %8, 1, 1, 1;"
                     : SUMS : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor(b[round])) : "memory");
        asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned %4;" : SUMS : "n"(FAULT == 0 ? 0 : 1) : "memory");
    }
    asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS::"memory");
    for (int i = 0; i < 4; i++) y[(row + i / 2 * 8) * 8 + thread % 4 * 2 + i % 2] = d[i];
}

// Each thread starts with 168 registers.
template <int FAULT> __global__ void __launch_bounds__(384, 1) register_budget(const float* x, float* y, unsigned* s, int n);

// run: grid=1 block=384 y=copy
KERNEL(register_budget) {
    if (threadIdx.x < 256) {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(FAULT == 1 ? 240 : 232));  // fault 1: hang, fault 2: hang
    } else if (FAULT != 2 && (FAULT != 3 || threadIdx.x < 288)) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");  // fault 3: divergent-sync
    }
    y[rank()] = x[rank()];
}
