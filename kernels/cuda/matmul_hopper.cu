// y[m, n] = a[m, k] * transpose(b[n, k]) on Hopper's tensor cores, as a pipeline in which warps have different jobs.
//
// A producer has TMA load slices of a and b into a ring of stages. Two warpgroups, the consumers, multiply each stage
// where it lies, and have TMA store their results. TMA also deals with the edges, so no index here is checked.
// A block stays on its SM and takes one tile of y after another, so that the next tile loads while the last is stored.
// The blocks of a cluster take tiles that lie above each other, and each loads a part of their slice of b for all.
//
// kspec: op=matmul_nt dtypes=float16,bfloat16 CLUSTER=2 cluster=CLUSTER block=288 shared=226*1024
//   grid=min(cdiv(m,128*CLUSTER)*cdiv(n,256),sms/CLUSTER)*CLUSTER
//   args=tensormap(a,box=[128,64],swizzle=128),tensormap(b,box=[256/CLUSTER,64],swizzle=128),
//   tensormap(y,box=[64,64],swizzle=128),m,n,k
#include "hopper.cuh"

constexpr int kStages = 4, kConsumers = 2, kConsumerWarps = 4 * kConsumers;
constexpr int kTileRows = 64 * kConsumers, kTileCols = 256;
// A slice along k, like a panel of results, is as wide as the swizzle.
constexpr int kSlice = 64, kPanel = 64;

struct Stage {
    Swizzled<kTileRows, kSlice> a;
    Swizzled<kTileCols, kSlice> b;
};

// The swizzle goes by address, and repeats every 1024 bytes.
struct alignas(1024) Shared {
    Stage stages[kStages];
    Swizzled<64, kPanel> panels[kConsumers][2];
    // A stage is full when its bytes have come, and empty when every consumer in the cluster has done with it.
    Barrier full[kStages], empty[kStages];
};

// Position is a stage of the ring, and whether this is an odd lap.
struct Position {
    int stage = 0, lap = 0;

    __device__ void advance() {
        if (++stage == kStages) {
            stage = 0;
            lap ^= 1;
        }
    }
};

// Calls visit with the first row and column of each of this block's tiles. They go down a band of rows before they go
// across, so that the blocks that run together share most of their slices in L2.
template <class Visit>
__device__ void each_tile(int m, int n, Visit visit) {
    constexpr int kBand = 8 / CLUSTER;
    const int down = (m - 1) / (kTileRows * CLUSTER) + 1, across = (n - 1) / kTileCols + 1;
    for (int tile = blockIdx.x / CLUSTER; tile < down * across; tile += gridDim.x / CLUSTER) {
        const int top = tile / (kBand * across) * kBand, height = min(kBand, down - top);
        const int in_band = tile - top * across;
        visit(((top + in_band % height) * CLUSTER + blockIdx.x % CLUSTER) * kTileRows, in_band / height * kTileCols);
    }
}

__device__ void produce(Shared& shared, const CUtensorMap& a, const CUtensorMap& b, int m, int n, int slices) {
    const int own_rows = blockIdx.x % CLUSTER * (kTileCols / CLUSTER);
    Position next;
    each_tile(m, n, [&](int row, int col) {
        for (int slice = 0; slice < slices; slice++, next.advance()) {
            Stage& stage = shared.stages[next.stage];
            Barrier& full = shared.full[next.stage];
            shared.empty[next.stage].wait(next.lap ^ 1);
            full.arrive_expecting(sizeof(Stage));
            load_box(&stage.a, a, row, slice * kSlice, full);
            multicast_box(stage.b.at[own_rows], b, col + own_rows, slice * kSlice, full, CLUSTER);
        }
    });
}

// Tells every producer of the cluster that this warp has done with a stage.
__device__ void release(Barrier& empty) {
    const int lane = threadIdx.x % 32;
    if (lane < CLUSTER) empty.arrive_in(lane);
}

// Rounds a consumer's sums into its two panels by turns, so that it fills one while TMA stores the other.
__device__ void store(Shared& shared, const CUtensorMap& y, int row, int col, const WideSums& sums) {
    const int consumer = threadIdx.x / 128, warp = threadIdx.x / 32 % 4;
    const bool leads = threadIdx.x % 128 == 0;
#pragma unroll
    for (int left = 0; left < kTileCols; left += kPanel) {
        auto& panel = shared.panels[consumer][left / kPanel % 2];
        if (leads) wait_for_stores<1>();
        sync_warpgroup(consumer);
#pragma unroll
        for (int i = 0; i < kPanel; i += 16) {
            const Sums* pair = &sums.at[(left + i) / 8];
            store_parts(panel.tile_down(16 * warp, i), rounded(pair[0], pair[1]));
        }
        fence_for_tma();
        sync_warpgroup(consumer);
        if (leads) store_box(y, row, col + left, &panel);
    }
}

__device__ void consume(Shared& shared, const CUtensorMap& y, int m, int n, int slices) {
    const int own_rows = threadIdx.x / 128 * 64;
    Position next;
    WideSums sums = {};
    each_tile(m, n, [&](int row, int col) {
        int previous = 0;
        for (int slice = 0; slice < slices; slice++, next.advance()) {
            const Stage& stage = shared.stages[next.stage];
            shared.full[next.stage].wait(next.lap);
            sums.begin_batch();
#pragma unroll
            for (int i = 0; i < kSlice; i += 16) sums.multiply(&stage.a.at[own_rows][i], &stage.b.at[0][i], slice + i > 0);
            sums.end_batch();
            // This batch keeps the tensor cores busy while the stage of the one before is given back.
            sums.wait_for_all_but_last_batch();
            if (slice > 0) release(shared.empty[previous]);
            previous = next.stage;
        }
        sums.wait();
        release(shared.empty[previous]);
        store(shared, y, row + own_rows, col, sums);
    });
    wait_for_stores<0>();
}

extern "C" __global__ void __launch_bounds__(32 * (kConsumerWarps + 1), 1)
    matmul_hopper(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                  const __grid_constant__ CUtensorMap y, int m, int n, int k) {
    extern __shared__ char memory[];
    Shared& shared = *reinterpret_cast<Shared*>(memory + (0 - shared_address(memory)) % alignof(Shared));
    if (threadIdx.x == 0) {
        for (int i = 0; i < kStages; i++) {
            shared.full[i].init(1);
            shared.empty[i].init(kConsumerWarps * CLUSTER);
        }
        fence_for_tma();
    }
    sync_cluster();

    const int slices = (k - 1) / kSlice + 1;
    if (threadIdx.x < 32 * kConsumerWarps) {
        consume(shared, y, m, n, slices);
    } else if (threadIdx.x % 32 == 0) {
        produce(shared, a, b, m, n, slices);
    }
    // No block may end while another can still arrive at its barriers.
    sync_cluster();
}
