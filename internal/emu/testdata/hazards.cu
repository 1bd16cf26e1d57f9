// The hazards of docs/tensor-cores.md. Many kernels run with their roles swapped too, since the emulator starts with
// the first warp, and a hazard must show in either order.
#include "async.cuh"

// Hazard 1: a wait covers only the thread's own copies.
// run: grid=1 block=32 n=128 y=reverse
KERNEL(own_copies) {
    __shared__ __align__(16) float row[128];
    COPY(row + 4 * threadIdx.x, x + 4 * threadIdx.x, 16);  // fault 1: race, fault 2: race, fault 3: race
    if (FAULT != 3 || threadIdx.x != 7) PTX("cp.async.commit_group;" ::);
    if (FAULT != 2) PTX("cp.async.wait_group 0;" ::);
    if (FAULT != 1) __syncwarp();
    for (int i = threadIdx.x; i < 128; i += 32) y[i] = row[127 - i];
}

// Hazard 1: an arrival for the copies does not wait for them.
// run: grid=1 block=64 n=256 y=copy
KERNEL(copies_arrive) {
    __shared__ __align__(16) float row[256];
    __shared__ Mbarrier full;
    if (threadIdx.x == 0) INIT(&full, 64);
    __syncthreads();
    COPY(row + 4 * threadIdx.x, x + 4 * threadIdx.x, 16);  // fault 1: race, fault 2: race
    if (FAULT == 2) ARRIVE(&full); else PTX("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::SHARED(&full));
    if (FAULT == 1) __syncthreads(); else WAIT(&full, 0);
    for (int i = threadIdx.x; i < 256; i += 64) y[i] = row[i];
}

// Hazards 1 and 6 to 9. One warp loads rows in two halves, and the other takes them. From 10 on, they swap.
// run: grid=2 block=64 n=384 y=copy
KERNEL(bulk_pipeline) {
    constexpr int fault = FAULT % 10;
    __shared__ __align__(16) float row[2][32];  // fault 10: clean
    __shared__ Mbarrier full[2], empty[2];
    if (threadIdx.x == 0) {
        for (int i = 0; i < 2; i++) INIT(full + i, 1);  // fault 6: proxy-fence warns, fault 16: proxy-fence warns
        for (int i = 0; i < 2; i++) INIT(empty + i, 32);
        if (fault != 6) PTX("fence.mbarrier_init.release.cluster;" ::);
    }
    __syncthreads();
    for (int k = 0, lane = threadIdx.x % 32, at = blockIdx.x * 192; k < 6; k++, at += 32) {
        const int stage = k % 2, parity = k / 2 % 2;
        if (threadIdx.x / 32 != FAULT / 10) {
            if (fault != 1 || k < 5) WAIT(full + stage, parity ^ (fault == 5 && k == 5));  // fault 4: hang, fault 14: hang, fault 5: hang, fault 15: hang
            y[at + lane] = row[stage][lane];  // fault 1: race, fault 11: race
            if (fault != 7) FENCE_PROXY();
            ARRIVE(empty + stage);
        } else if (lane == 0) {
            if (fault != 8) WAIT(empty + stage, 1 - parity);
            EXPECT(full + stage, fault == 2 ? 64 : fault == 3 ? 96 : fault == 4 ? 256 : 128);
            BULK_LOAD(row[stage], x + at, 64, full + stage);  // fault 7: proxy-fence warns, fault 17: proxy-fence warns, fault 8: race, fault 18: race
            BULK_LOAD(row[stage] + 16, x + at + 16, 64, full + stage);  // fault 2: divergent-sync, fault 12: divergent-sync, fault 3: divergent-sync
        }
    }
}

// Hazard 8: the first warp skips a phase, so its wait would also pass before that phase has ended.
// run: grid=1 block=64 n=32 y=copy
KERNEL(late_waiter) {
    __shared__ __align__(16) float row[32];
    __shared__ Mbarrier full;
    if (threadIdx.x == 32) {
        INIT(&full, 1);
        FENCE_PROXY();
    }
    __syncthreads();
    if (threadIdx.x == 32) {
        EXPECT(&full, 128);
        BULK_LOAD(row, s, 128, &full);
        WAIT(&full, 0);
    }
    if (FAULT != 1) __syncthreads();
    if (threadIdx.x == 32) {
        EXPECT(&full, 128);
        BULK_LOAD(row, x, 128, &full);  // fault 1: race
    }
    if (threadIdx.x >= 32) return;
    WAIT(&full, 1);
    y[threadIdx.x] = row[threadIdx.x];
}

// Hazard 9: the copy may signal an mbarrier that is not yet there.
// run: grid=1 block=64 n=32 y=copy
KERNEL(early_copy) {
    __shared__ __align__(16) float row[32];
    __shared__ Mbarrier full;
    if (threadIdx.x == (FAULT == 2 ? 32 : 0)) {
        INIT(&full, 1);
        FENCE_PROXY();
    }
    if (FAULT == 0) __syncthreads();
    if (threadIdx.x == (FAULT == 2 ? 0 : 32)) BULK_LOAD(row, x, 128, &full);  // fault 1: race, fault 2: uninitialised
    __syncthreads();
    if (threadIdx.x == 0) EXPECT(&full, 128);
    WAIT(&full, 0);
    if (threadIdx.x < 32) y[threadIdx.x] = row[threadIdx.x];
}

// Hazards 1 and 9: one try is no wait, and nothing else may use the bytes of an mbarrier.
// run: grid=1 block=32 y=copy
KERNEL(one_barrier) {
    __shared__ __align__(16) float row[36];
    Mbarrier* full = (Mbarrier*)(row + 32);
    if (threadIdx.x == 0) INIT(full, 1);
    __syncwarp();
    for (int i = threadIdx.x; i < (FAULT == 3 ? 36 : 32); i += 32) row[i] = 0;
    FENCE_PROXY();
    __syncwarp();
    if (threadIdx.x == 0) {
        EXPECT(full, 128);  // fault 3: uninitialised
        BULK_LOAD(row, x, 128, full);  // fault 1: race
    }
    __syncwarp();
    int done;
    PTX("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p; }" : "=r"(done) : SHARED(full));
    if (FAULT == 2 || FAULT != 1 && !done) WAIT(full, 0);  // fault 2: clean
    y[threadIdx.x] = row[threadIdx.x];
}

// Hazards 3 and 5. The fence may be the writers' or the issuer's, but must lie between the two.
// run: grid=2 block=64 n=512 y=copy
KERNEL(bulk_stores) {
    __shared__ __align__(16) float row[2][64];  // fault 6: clean
    for (int k = 0, at = blockIdx.x * 256; k < 4; k++, at += 64) {
        if (threadIdx.x == (FAULT == 2 ? 1 : 0)) BULK_WAIT_READ(FAULT == 1 ? 2 : 1);
        if (FAULT != 3) __syncthreads();
        if (FAULT == 7) FENCE_PROXY();
        if (FAULT != 8 || threadIdx.x != 9) row[k % 2][threadIdx.x] = x[at + threadIdx.x];  // fault 1: race, fault 2: race, fault 3: race
        if (FAULT < 4 || FAULT > 7 || FAULT == 5 && threadIdx.x == 0) FENCE_PROXY();
        __syncthreads();
        if (FAULT == 6 && threadIdx.x == 0) FENCE_PROXY();
        if (threadIdx.x == 0) BULK_STORE(y + at, row[k % 2], 256);  // fault 4: proxy-fence, fault 5: proxy-fence, fault 7: proxy-fence, fault 8: uninitialised
    }
    BULK_WAIT(0);
}

// As in CUTLASS, every lane of a warp issues the same store. Lanes that store other bytes there race.
// run: grid=1 block=32 y=copy
KERNEL(store_by_warp) {
    __shared__ __align__(16) float row[2][32];
    row[0][threadIdx.x] = x[threadIdx.x];
    row[1][threadIdx.x] = 0.5f;
    FENCE_PROXY();
    __syncwarp();
    BULK_STORE(y, row[FAULT == 1 && threadIdx.x == 9], 128);  // fault 1: race
    BULK_WAIT(0);
}

// Hazards 3 and 5 in global memory: .read frees only the source, and a fence of shared memory covers nothing else.
// run: grid=1 block=32 y=reverse
KERNEL(through_global) {
    __shared__ __align__(16) float row[32];
    __shared__ Mbarrier full;
    float* staged = (float*)s;
    staged[threadIdx.x] = x[threadIdx.x];  // fault 1: proxy-fence
    if (threadIdx.x == 0) INIT(&full, 1);
    if (FAULT == 1) FENCE_PROXY(); else PTX("fence.proxy.async;" ::);
    __syncwarp();
    if (threadIdx.x == 0) {
        EXPECT(&full, 128);
        BULK_LOAD(row, staged + (FAULT == 3), FAULT == 4 ? 16 * n : 128, &full);  // fault 3: misaligned, fault 4: out-of-bounds
        WAIT(&full, 0);
        BULK_STORE(staged + 32, row, 128);  // fault 2: race
        if (FAULT == 2) BULK_WAIT_READ(0); else BULK_WAIT(0);
    }
    __syncwarp();
    y[threadIdx.x] = staged[63 - threadIdx.x];
}

// Reductions need no order among themselves.
// run: grid=4 block=1 n=4 y=sum
KERNEL(bulk_sum) {
    __shared__ __align__(16) float part[4];
    for (int i = 0; i < 4; i++) part[i] = x[blockIdx.x];
    FENCE_PROXY();
    PTX("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%0], [%1], 16; cp.async.bulk.commit_group;" ::"l"(s), SHARED(part));  // fault 1: race
    if (FAULT == 1) BULK_WAIT_READ(0); else BULK_WAIT(0);
    __threadfence();
    if (atomicAdd(s + 8, 1) != 3) return;
    __threadfence();
    *y = __uint_as_float(s[2]);
}

// Hazard 4. Each block of a pair loads half a row for both, and then keeps the half that the other loaded.
// run: grid=2 block=32 cluster=2 n=192 y=copy
KERNEL(multicast) {
    __shared__ __align__(16) float row[64];
    __shared__ Mbarrier full, empty;
    const int own = blockIdx.x, other = 1 - own, rounds = 3;
    if (threadIdx.x == 0) {
        INIT(&full, 1);
        INIT(&empty, FAULT == 1 ? 1 : 2);
        PTX("fence.mbarrier_init.release.cluster;" ::);
    }
    if (FAULT == 3) __syncwarp(); else cluster_sync();
    for (int k = 0; k < rounds; k++) {
        if (threadIdx.x == 0) {
            WAIT(&empty, 1 - k % 2);
            EXPECT(&full, 256);
            PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], 128, [%2], %3;" ::SHARED(row + 32 * own), "l"(x + 64 * k + 32 * own), SHARED(&full), "h"((short)(FAULT == 5 ? 7 : 3)));  // fault 1: race, fault 3: race, fault 4: race, fault 5: out-of-bounds
        }
        if (FAULT == 4 && own == 1 && k == rounds - 1) break;
        WAIT(&full, k % 2);
        y[64 * k + 32 * other + threadIdx.x] = row[32 * other + threadIdx.x];
        FENCE_PROXY();
        __syncwarp();
        if (threadIdx.x < 2 && (FAULT != 1 || threadIdx.x == own)) ARRIVE_AT(threadIdx.x, &empty);  // fault 2: race
    }
    if (FAULT == 1 || FAULT == 4) cluster_sync(); else if (FAULT != 2) WAIT(&empty, 1 - rounds % 2);
}

// Hazard 4 for a copy from one block to the next, which adds to what is there.
// run: grid=2 block=32 cluster=2 y=reverse
KERNEL(between_blocks) {
    __shared__ __align__(16) int out[32], in[32];  // fault 2: clean
    __shared__ Mbarrier full;
    out[31 - threadIdx.x] = x[rank()] - (FAULT == 2 ? 0 : 5);
    in[threadIdx.x] = 5;
    if (threadIdx.x == 0) INIT(&full, 1);
    PTX("fence.proxy.async;" ::);
    cluster_sync();
#define SEND(form) PTX("{ .reg .b32 to, bar; mapa.shared::cluster.u32 to, %0, %3; mapa.shared::cluster.u32 bar, %2, %3; " form " [to], [%1], 128, [bar]; }" ::SHARED(in), SHARED(out), SHARED(&full), "r"(1 - blockIdx.x))
    if (threadIdx.x == 0) {
        EXPECT(&full, 128);
        if (FAULT == 2) SEND("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes");
        else SEND("cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.add.s32");  // fault 1: race, fault 3: race
    }
    WAIT(&full, 0);
    y[rank()] = in[threadIdx.x];
    if (FAULT == 1) ((volatile int*)out)[threadIdx.x] = n;
    if (FAULT != 3) cluster_sync();
}

#define REPLACE(field, ...) PTX("tensormap.replace.tile." field ".shared::cta.b1024." __VA_ARGS__)

// Hazard 10. As Triton does, it builds a map from zeros. Then it points the map at the next matrix of 4 rows of 8.
// run: grid=1 block=32 n=64 y=copy
KERNEL(changed_map) {
    __shared__ __align__(128) unsigned draft[32];
    __shared__ __align__(128) float tile[2][32];
    __shared__ Mbarrier full[2];
    draft[threadIdx.x] = 0;
    if (threadIdx.x < 2) INIT(full + threadIdx.x, 1);
    FENCE_PROXY();
    __syncwarp();
    for (int k = 0; k < 2; k++) {
        if (threadIdx.x == 0) {
            REPLACE("global_address", "b64 [%0], %1;" ::SHARED(draft), "l"(x + 32 * k));
            REPLACE("rank", "b32 [%0], 1;" ::SHARED(draft));
            REPLACE("elemtype", "b32 [%0], 7;" ::SHARED(draft));
            REPLACE("global_stride", "b64 [%0], 0, %1;" ::SHARED(draft), "l"(32ll));
            REPLACE("global_dim", "b32 [%0], 0, 8;" ::SHARED(draft));
            REPLACE("global_dim", "b32 [%0], 1, 4;" ::SHARED(draft));
            REPLACE("box_dim", "b32 [%0], 0, 8;" ::SHARED(draft));
            if (FAULT != 4) REPLACE("box_dim", "b32 [%0], 1, 4;" ::SHARED(draft));
            REPLACE("element_stride", "b32 [%0], 0, 1;" ::SHARED(draft));
            REPLACE("element_stride", "b32 [%0], 1, 1;" ::SHARED(draft));
        }
        if (FAULT == 2) {
            __syncwarp();
            s[threadIdx.x] = draft[threadIdx.x];  // fault 2: proxy-fence
            __syncwarp();
        } else {
            PTX("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;" ::"l"(s), SHARED(draft));  // fault 1: race, fault 3: proxy-fence
        }
        if (FAULT != 3 || k == 0) PTX("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(s));
        if (threadIdx.x == 0) {
            EXPECT(full + k, 128);
            PTX("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, 0}], [%2];" ::SHARED(tile[k]), "l"(s), SHARED(full + k));  // fault 4: device-fault
            if (FAULT == 5) PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::);  // fault 5: clean
        }
        if (FAULT != 1 && FAULT != 5) WAIT(full + k, 0);
        __syncwarp();
    }
    for (int k = 0; k < 2; k++) {
        WAIT(full + k, 0);
        y[32 * k + threadIdx.x] = tile[k][threadIdx.x];
    }
}

#define MEET(barrier, threads) PTX("bar.sync %0, %1;" ::"n"(barrier), "n"(threads))
#define PASS(barrier, threads) PTX("bar.arrive %0, %1;" ::"n"(barrier), "n"(threads))

// Hazard 12. The first warp hands rows to the second. From 10 on, they swap.
// run: grid=1 block=64 n=64 y=copy
KERNEL(arrives_twice) {
    __shared__ float row[2][32];  // fault 10: clean
    for (int k = 0, lane = threadIdx.x % 32; k < 2; k++) {
        if (threadIdx.x / 32 == FAULT / 10) {
            row[k][lane] = x[32 * k + lane];
            PASS(1, 64);  // fault 1: divergent-sync, fault 11: divergent-sync
            if (FAULT % 10 != 1) MEET(2, 64);
        } else {
            MEET(1, 64);
            y[32 * k + lane] = row[k][lane];
            if (FAULT % 10 != 1) PASS(2, 64);
        }
    }
}

// d = a b, where b is the identity. Both are K-major with no swizzle: pieces of 8 rows of 4 values.
#define DESCRIPTOR(p) "l"((__cvta_generic_to_shared(p) & 0x3ffff) >> 4 | 8ull << 16 | 16ull << 32)
#define WGMMA(d, a, b) PTX("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {%0,%1,%2,%3}, %4, %5, 0, 1, 1; wgmma.commit_group.sync.aligned;" : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : DESCRIPTOR(a), DESCRIPTOR(b))
#define WGMMA_WAIT(d) PTX("wgmma.wait_group.sync.aligned 0;" : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) :)

__device__ inline int place(int row, int column) { return row / 8 * 64 + column / 4 * 32 + row % 8 * 4 + column % 4; }

__device__ inline void store_product(float* y, const float (&d)[4]) {
    const int row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4, column = threadIdx.x % 4 * 2;
    for (int i = 0; i < 4; i++) y[place(row + i / 2 * 8, column + i % 2)] = d[i];
}

// Hazards 2 and 5. As in CUTLASS, one thread of the warpgroup frees the stage after its own wait.
// run: grid=1 block=160 n=1536 y=copy
KERNEL(wgmma_stage) {
    __shared__ __align__(128) float a[512], b[64];
    __shared__ Mbarrier full, empty;
    if (threadIdx.x < 64) b[place(threadIdx.x / 8, threadIdx.x % 8)] = threadIdx.x % 9 == 0;  // fault 3: proxy-fence
    if (threadIdx.x == 128) {
        INIT(&full, 1);
        INIT(&empty, 1);
    }
    if (FAULT != 3 || threadIdx.x == 128) FENCE_PROXY();
    __syncthreads();
    for (int k = 0; k < 3; k++) {
        if (threadIdx.x == 128) {
            WAIT(&empty, 1 - k % 2);
            EXPECT(&full, 2048);
            BULK_LOAD(a, x + 512 * k, 2048, &full);  // fault 1: race, fault 2: race
        }
        if (threadIdx.x >= 128) continue;
        float d[4] = {};
        if (FAULT == 4 && threadIdx.x < 64) b[place(threadIdx.x / 8, threadIdx.x % 8)] = k + 2;  // fault 4: race
        if (FAULT != 2 || threadIdx.x < 96) WAIT(&full, k % 2);
        WGMMA(d, a, b);
        if (FAULT == 1 && threadIdx.x == 40) ARRIVE(&empty);
        WGMMA_WAIT(d);
        if (FAULT != 1 && threadIdx.x == 40) ARRIVE(&empty);
        store_product(y + 512 * k, d);
    }
}

// Hazard 2 with cp.async. As in Triton, no proxy fence follows the copies.
// run: grid=1 block=128 n=1024 y=copy
KERNEL(wgmma_after_copies) {
    __shared__ __align__(128) float a[512], b[64];
    if (threadIdx.x < 64) b[place(threadIdx.x / 8, threadIdx.x % 8)] = threadIdx.x % 9 == 0;
    FENCE_PROXY();
    COPY(a + 4 * threadIdx.x, x + 4 * threadIdx.x, 16);
    for (int k = 0; k < 2; k++) {
        float d[4] = {};
        PTX("cp.async.wait_all;" ::);
        __syncthreads();
        WGMMA(d, a, b);  // fault 1: race
        if (FAULT != 1) WGMMA_WAIT(d);
        __syncthreads();
        if (k == 0) COPY(a + 4 * threadIdx.x, x + 512 + 4 * threadIdx.x, 16);
        if (FAULT == 1) WGMMA_WAIT(d);
        store_product(y + 512 * k, d);
    }
}
