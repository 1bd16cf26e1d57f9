// Teams: the threads that share a row in the `fast` kernels.
//
// A team is the x dimension of a block, which is a power of two below 32 or else whole warps, in
// each of the blocks of a cluster. A block is whole warps, and has blockDim.y teams, or one in a cluster.
//
// CLUSTER is the number of blocks in a cluster: 1 for none, which is the default, and 0 to leave it to the launch.
#pragma once

#include "share.cuh"

#ifndef CLUSTER
#define CLUSTER 1
#endif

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
        const int warps = size / kWarp, lane = threadIdx.x % kWarp;
        Share* const ours = shares + threadIdx.y * warps;
        if (lane == 0) ours[threadIdx.x / kWarp] = of_warp;
        __syncthreads();
        return warp_merge(lane < warps ? ours[lane] : Share{kLowest, 0});
    }
};

using MessagingTeam = Team;

#else

// What the two kinds of team in a cluster share. In both, each warp writes its share to every block
// and reads only its own block's, so no block has to outlive another.
//
// A block's shared memory may be written only once that block runs. Each says so when its team is
// made, and waits for the others much later, when that costs nothing.
struct ClusterTeam {
    static constexpr int kMostBlocks = 8, kMostWarps = 16;
    const int blocks = __clusterSizeInBlocks();
    const int size = blocks * blockDim.x;
    const int member = __clusterRelativeBlockRank() * blockDim.x + threadIdx.x;
    const int row = __clusterIdx().x;

   protected:
    const int lane = member % kWarp, warp = member / kWarp, warps = size / kWarp;

    static __device__ Share* shares() {
        __shared__ Share of_warp[kMostBlocks * kMostWarps];
        return of_warp;
    }

    __device__ Share merge_shares() const {
        Share share = {kLowest, 0};
#pragma unroll 1
        for (int i = lane; i < warps; i += kWarp) share = merge(share, shares()[i]);
        return warp_merge(share);
    }
};

// Team exchanges shares across a barrier of the whole cluster.
struct Team : ClusterTeam {
    __device__ Team() { __cluster_barrier_arrive_relaxed(); }

    // Turns the share of each warp into that of the row. The whole cluster calls it, once.
    __device__ Share total(Share of_warp) const {
        __cluster_barrier_wait();
        if (lane < blocks) *static_cast<Share*>(__cluster_map_shared_rank(shares() + warp, lane)) = of_warp;
        __cluster_barrier_arrive();
        __cluster_barrier_wait();
        return merge_shares();
    }
};

// MessagingTeam sends shares as messages, which each block counts in on an mbarrier. That saves the
// barrier's fence, about half a microsecond, but slows the shared-memory kernel on many rows by 3%.
struct MessagingTeam : ClusterTeam {
    __device__ MessagingTeam() {
        if (threadIdx.x == 0) {
            asm volatile(
                "mbarrier.init.shared::cta.b64 [%0], 1;\n"
                "fence.mbarrier_init.release.cluster;\n"
                "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(counter()),
                "r"(warps * int(sizeof(Share)))
                : "memory");
        }
        __syncwarp();
        __cluster_barrier_arrive_relaxed();
    }

    // Turns the share of each warp into that of the row. The whole cluster calls it, once.
    __device__ Share total(Share of_warp) const {
        __cluster_barrier_wait();
        if (lane < blocks) send(of_warp, lane);
        while (!all_arrived()) {
        }
        return merge_shares();
    }

   private:
    static __device__ unsigned counter() {
        __shared__ unsigned long long mbarrier;
        return shared_address(&mbarrier);
    }

    static __device__ unsigned in_block(unsigned address, int block) {
        asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(block));
        return address;
    }

    __device__ void send(Share share, int block) const {
        const unsigned to = in_block(shared_address(shares() + warp), block);
        const unsigned long long bits = (unsigned long long)__float_as_uint(share.sum) << 32 | __float_as_uint(share.top);
        asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b64 [%0], %1, [%2];"
                     :
                     : "r"(to), "l"(bits), "r"(in_block(counter(), block))
                     : "memory");
    }

    static __device__ bool all_arrived() {
        unsigned arrived;
        asm volatile(
            "{ .reg .pred done;\n"
            "mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 done, [%1], 0;\n"
            "selp.u32 %0, 1, 0, done; }"
            : "=r"(arrived)
            : "r"(counter())
            : "memory");
        return arrived;
    }
};

#endif
