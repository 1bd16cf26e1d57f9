// Teams: the threads that share a row in the `fast` kernels.
//
// A team is the x dimension of a block, which is a power of two below 32 or else whole warps, in
// each of the blocks of a cluster. A block is whole warps, and has blockDim.y teams, or one in a cluster.
//
// CLUSTER is the number of blocks in a cluster: 1 for none, and 0 to leave it to the launch.
#pragma once

#include "pack.cuh"

// Share sums up part of a row: its maximum, and the sum of exp(x - top) over it.
struct alignas(8) Share {
    float top, sum;
};

__device__ inline Share merge(Share a, Share b) {
    const float top = fmaxf(a.top, b.top);
    return {top, a.sum * fast_exp(a.top - top) + b.sum * fast_exp(b.top - top)};
}

__device__ inline Share warp_merge(Share share, int lanes = kWarp) {
    const float top = warp_reduce(share.top, Max(), lanes);
    return {top, warp_reduce(share.sum * fast_exp(share.top - top), Sum(), lanes)};
}

#if CLUSTER > 1
#define TEAM_KERNEL extern "C" __global__ __cluster_dims__(CLUSTER, 1, 1)
#else
#define TEAM_KERNEL extern "C" __global__
#endif

#if CLUSTER == 1

struct Team {
    const int size = blockDim.x;
    const int member = threadIdx.x;
    const int row = blockIdx.x * blockDim.y + threadIdx.y;

    // Turns the share of each warp into that of the row. The whole block calls it, once.
    __device__ Share total(Share of_warp) const {
        if (size <= kWarp) return of_warp;

        __shared__ Share shares[kWarp];
        const int warps = size / kWarp, lane = member % kWarp;
        Share* ours = shares + threadIdx.y * warps;
        if (lane == 0) ours[member / kWarp] = of_warp;
        __syncthreads();
        return warp_merge(lane < warps ? ours[lane] : Share{kLowest, 0});
    }
};

#else

struct Team {
    static constexpr int kMostBlocks = 16;
    const int blocks = __clusterSizeInBlocks();
    const int size = blocks * blockDim.x;
    const int member = __clusterRelativeBlockRank() * blockDim.x + threadIdx.x;
    const int row = __clusterIdx().x;

    // A block's shared memory may be written only once that block runs. Each says so here, and
    // waits for the others much later, when that costs nothing.
    __device__ Team() { __cluster_barrier_arrive_relaxed(); }

    // Turns the share of each warp into that of the row. The whole cluster calls it, once.
    // Warps write to every block and read only their own, so no block has to outlive another.
    __device__ Share total(Share of_warp) const {
        __shared__ Share shares[kMostBlocks * kWarp];
        const int lane = member % kWarp;

        __cluster_barrier_wait();
        if (lane < blocks) *static_cast<Share*>(__cluster_map_shared_rank(&shares[member / kWarp], lane)) = of_warp;
        __cluster_barrier_arrive();
        __cluster_barrier_wait();

        Share share = {kLowest, 0};
#pragma unroll 1
        for (int warp = lane; warp < size / kWarp; warp += kWarp) share = merge(share, shares[warp]);
        return warp_merge(share);
    }
};

#endif

// Row is a team's row, cut into aligned packs and the loose elements before and after them. Rows
// of odd widths start anywhere, and would otherwise have to be read an element at a time.
//
// The packs start on a multiple of kAlignBytes. Each member takes at most one loose element, so
// unless cols is a multiple of kAlignBytes / sizeof(T), a team needs (kAlignBytes + 16) / sizeof(T) - 2 members.
template <int kAlignBytes>
struct Row {
    const Pack* in;
    Pack* out;
    int packs;

    __device__ Row(const Team& team, const T* x, T* y, int rows, int cols) {
        const long long start = (long long)team.row * cols;
        if (team.row >= rows) cols = 0;  // Such a team has no work, but still shuffles.

        const int head = min(int(-start & (kAlignBytes / sizeof(T) - 1)), cols);
        packs = unsigned(cols - head) / kPack;
        in = reinterpret_cast<const Pack*>(x + start + head);
        out = reinterpret_cast<Pack*>(y + start + head);

        const int column = team.member < head ? team.member : team.member + packs * kPack;
        has_loose = column < cols;
        loose_in = x + start + column;
        loose_out = y + start + column;
    }

    __device__ float load_loose() const { return has_loose ? float(*loose_in) : __uint_as_float(Word<float>::minus_infinity); }

    __device__ void store_loose(float value) const {
        if (has_loose) *loose_out = T(value);
    }

   private:
    bool has_loose;
    const T* loose_in;
    T* loose_out;
};
