#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

#include "common.cuh"

namespace cg = cooperative_groups;

// run: grid=20 block=64 cooperative=1 y=reverse
KERNEL(grid_sync) {
    float* staged = (float*)s;
    staged[rank()] = x[rank()];
    for (int i = 0; i < 2 && FAULT != 1; i++) cg::this_grid().sync();
    y[rank()] = staged[n - 1 - rank()];  // fault 1: race
}

// run: grid=1 block=128 y=sum
KERNEL(tiles) {
    const auto block = cg::this_thread_block();
    const float part = cg::reduce(cg::tiled_partition<8>(block), x[rank()], cg::plus<float>());
    const float total = cg::reduce(cg::tiled_partition<128>(block), threadIdx.x % 8 ? 0 : part, cg::plus<float>());
    if (threadIdx.x % 5 == 2) {
        const auto active = cg::coalesced_threads();
        s[rank()] = cg::inclusive_scan(active, 1) - active.thread_rank();
    }
    if (threadIdx.x == 7) y[0] = total * s[7];
}

// run: grid=1 block=128 y=copy
KERNEL(wide_tiles) {
    const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
    int all = cg::inclusive_scan(tile, 1) - tile.thread_rank();
    all += cg::reduce(tile, all, cg::greater<int>()) + tile.shfl(all, 5) + tile.any(all);
    y[rank()] = x[rank()] + all - 4;
}

// run: grid=1 block=64 n=256 y=copy
KERNEL(block_pipeline) {
    __shared__ float stage[2][64];
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    const auto block = cg::this_thread_block();
    auto pipeline = cuda::make_pipeline(block, &state);
    for (int tile = 0, fetched = 0; tile < 4; tile++) {
        for (; fetched < min(4, tile + 2); fetched++) {
            pipeline.producer_acquire();
            cuda::memcpy_async(block, stage[fetched % 2], x + 64 * fetched, cuda::aligned_size_t<4>(256), pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        if (FAULT == 1) pipeline.consumer_release();
        y[64 * tile + 63 - threadIdx.x] = stage[tile % 2][63 - threadIdx.x];  // fault 1: race
        if (FAULT != 1) pipeline.consumer_release();
    }
}

// Each tile of 8 lanes shares a value, which the next tile may not touch.
// run: grid=1 block=64 y=copy
KERNEL(tile_sync) {
    __shared__ float zero[8];
    const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    const int own = threadIdx.x / 8;
    if (tile.thread_rank() == 0) zero[own] = 0;
    __syncwarp();
    const float read = zero[FAULT == 1 && threadIdx.x == 12 ? 0 : own];  // fault 1: race
    tile.sync();
    if (tile.thread_rank() == 0) zero[own] = 1;
    tile.sync();
    y[rank()] = x[rank()] + read + zero[own] - 1;
}

// run: grid=2 block=64 y=copy
KERNEL(group_copy) {
    __shared__ __align__(16) float v[64];
    const auto block = cg::this_thread_block();
    cg::memcpy_async(block, v, x + 64 * blockIdx.x, cuda::aligned_size_t<16>(sizeof v));  // fault 1: race
    if (FAULT == 1) block.sync(); else cg::wait(block);
    y[rank()] = v[threadIdx.x];
}

// run: grid=2 block=32 cluster=2 y=reverse
KERNEL(cluster_group) {
    __shared__ float v[32];
    const auto cluster = cg::this_cluster();
    v[threadIdx.x] = x[rank()];
    cluster.sync();
    y[rank()] = cluster.map_shared_rank(v, cluster.num_blocks() - 1 - cluster.block_rank())[31 - threadIdx.x];
    cluster.sync();
}

// run: grid=1 block=200 y=sum
KERNEL(cub_reduce) {
    using Reduce = cub::BlockReduce<float, 200>;
    __shared__ typename Reduce::TempStorage storage;
    const float few = Reduce(storage).Sum(x[rank()], 45);
    if (FAULT != 1) __syncthreads();
    const float rest = Reduce(storage).Sum(threadIdx.x < 45 ? 0 : x[rank()]);  // fault 1: race
    if (threadIdx.x == 0) y[0] = few + rest;
}

// run: grid=1 block=96 y=scan
KERNEL(cub_scan) {
    using Scan = cub::BlockScan<float, 96>;
    __shared__ typename Scan::TempStorage storage;
    Scan(storage).InclusiveSum(x[rank()], y[rank()]);
}

// run: grid=1 block=64 n=128 y=reverse
KERNEL(cub_sort) {
    using Sort = cub::BlockRadixSort<int, 64, 2, float>;
    __shared__ typename Sort::TempStorage storage;
    const int at = 2 * threadIdx.x;
    int keys[2] = {-at, -at - 1};
    float values[2] = {x[at], x[at + 1]};
    Sort(storage).Sort(keys, values);
    y[at] = values[0];
    y[at + 1] = values[1];
}

// Block 0 waits for block 1, which has not started when it does.
// run: grid=2 block=1 y=reverse
KERNEL(memory_orders) {
    cuda::atomic_ref<unsigned, cuda::thread_scope_device> mine(s[blockIdx.x]), theirs(s[1 - blockIdx.x]);
    float* staged = (float*)s + 2;
    staged[blockIdx.x] = x[rank()];
    mine.store(1, FAULT == 1 ? cuda::memory_order_relaxed : cuda::memory_order_release);
    while (!theirs.load(FAULT >= 2 ? cuda::memory_order_relaxed : cuda::memory_order_acquire)) {
    }
    if (FAULT == 3) cuda::atomic_thread_fence(cuda::memory_order_acquire, cuda::thread_scope_device);
    y[rank()] = staged[1 - blockIdx.x];  // fault 1: race, fault 2: race, fault 3: clean
}

// run: grid=1 block=64 y=reverse
KERNEL(split_barrier) {
    __shared__ float v[64];
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> bar;
    if (threadIdx.x == 0) init(&bar, 64);
    __syncthreads();
    if (FAULT == 0) v[threadIdx.x] = x[rank()];
    auto token = bar.arrive();
    if (FAULT == 1) v[threadIdx.x] = x[rank()];  // fault 1: race
    bar.wait(cuda::std::move(token));
    y[rank()] = v[63 - threadIdx.x];
}
