#include "async.cuh"

// Two stages of 256 values; the last copy is cut short.
// run: grid=1 block=64 n=1022 y=copy
KERNEL(double_buffer) {
    __shared__ __align__(16) float stage[2][256];
    const int own = 4 * threadIdx.x;
    for (int tile = 0; tile <= 4; tile++) {
        const int from = tile * 256 + own;
        if (tile < 4) COPY(&stage[tile % 2][own], x + from, FAULT == 4 ? 16 : 4 * min(4, n - from));  // fault 1: race, fault 2: race, fault 3: race, fault 4: out-of-bounds
        asm volatile("cp.async.commit_group;");
        if (FAULT == 2) __syncthreads();
        asm volatile("cp.async.wait_group %0;" ::"n"(FAULT == 1 ? 2 : 1) : "memory");
        if (FAULT != 2) __syncthreads();
        for (int i = threadIdx.x, to = tile * 256 - 256; tile > 0 && i < min(256, n - to); i += 64) y[to + i] = stage[1 - tile % 2][i];
        if (FAULT != 3) __syncthreads();
    }
}

// run: grid=2 block=64 n=256 y=copy
KERNEL(producer_consumer) {
    __shared__ float row[32];
    __shared__ unsigned long long full, empty;
    if (threadIdx.x == 0) {
        INIT(&full, FAULT == 2 ? 33 : 32);
        INIT(&empty, 32);
    }
    if (FAULT != 3) __syncthreads();
    for (int k = 0, lane = threadIdx.x % 32, i = blockIdx.x * 128 + lane; k < 4; k++, i += 32) {
        if (threadIdx.x < 32) {
            WAIT(&empty, 1 - k % 2);  // fault 2: hang, fault 3: race
            row[lane] = x[i];  // fault 1: race
            ARRIVE(&full);
        } else {
            WAIT(&full, k % 2);
            if (FAULT == 1) ARRIVE(&empty);
            y[i] = row[lane];
            if (FAULT != 1) ARRIVE(&empty);
        }
    }
}

// run: grid=4 block=64 cluster=4 y=reverse
KERNEL(cluster_pull) {
    __shared__ float v[64];
    v[threadIdx.x] = x[rank()];
    if (FAULT == 1) __cluster_barrier_arrive_relaxed(); else __cluster_barrier_arrive();
    __cluster_barrier_wait();
    y[rank()] = ((float*)__cluster_map_shared_rank(v, 3 - blockIdx.x + (FAULT == 3)))[63 - threadIdx.x];  // fault 1: race, fault 2: race, fault 3: out-of-bounds
    if (FAULT != 2) cluster_sync();
}

// run: grid=2 block=32 cluster=2 y=reverse
KERNEL(cluster_push) {
    __shared__ float v[32];
    if (FAULT != 1) cluster_sync();
    ((float*)__cluster_map_shared_rank(v, 1 - blockIdx.x))[31 - threadIdx.x] = x[rank()];  // fault 1: race
    cluster_sync();
    y[rank()] = v[threadIdx.x];
}

// run: grid=2 block=32 cluster=2 y=reverse
KERNEL(cluster_async_store) {
    __shared__ float v[32];
    __shared__ unsigned long long landed;
    if (threadIdx.x == 0) {
        INIT(&landed, 1);
        asm volatile("fence.mbarrier_init.release.cluster;");
    }
    __cluster_barrier_arrive_relaxed();
    __cluster_barrier_wait();
    if (threadIdx.x == 0) asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::SHARED(&landed), "n"(FAULT == 2 ? 132 : 128) : "memory");
    unsigned to, bar;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(to) : SHARED(v + 31 - threadIdx.x), "r"(1 - blockIdx.x));
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(bar) : SHARED(&landed), "r"(1 - blockIdx.x));
    asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.f32 [%0], %1, [%2];" ::"r"(to), "f"(x[rank()]), "r"(bar) : "memory");  // fault 1: race
    if (FAULT != 1) WAIT(&landed, 0);  // fault 2: hang
    y[rank()] = v[threadIdx.x];
}
