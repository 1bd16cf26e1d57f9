// How blocks anywhere in the grid share a row. The last warp of each block is its messenger, which waits for the
// other blocks so that the other warps, the workers, need not. All blocks must run at once, as in a cooperative launch.
#pragma once

#include "share.cuh"

// GridTeam is the `parts` neighbouring blocks that share a row. The teams of the grid take the rows in turn.
struct GridTeam {
    const int parts;
    const int teams = gridDim.x / parts, first_row = blockIdx.x / parts, part = blockIdx.x % parts;
};

// Tray passes shares between the workers of a block and its messenger. Each side must put and take by turns.
class Tray {
   public:
    static __device__ void put_share(Share of_warp) {
        if (threadIdx.x % kWarp == 0) places()[threadIdx.x / kWarp] = of_warp;
        arrive<kShares>();
    }

    // Gives each lane the share of one warp.
    static __device__ Share take_shares() {
        wait<kShares>();
        const int lane = threadIdx.x % kWarp;
        return lane < threadIdx.x / kWarp ? places()[lane] : Share{kLowest, 0};
    }

    static __device__ void put_total(Share total) {
        if (threadIdx.x % kWarp == 0) places()[kMessenger] = total;
        arrive<kTotal>();
    }

    static __device__ Share take_total() {
        wait<kTotal>();
        return places()[kMessenger];
    }

   private:
    enum Barrier { kShares = 1, kTotal };
    // The place that no worker can have holds the total.
    static constexpr int kMessenger = kWarp - 1;

    static __device__ Share* places() {
        __shared__ Share of_warp[kWarp];
        return of_warp;
    }

    template <Barrier kBarrier>
    static __device__ void arrive() {
        asm volatile("barrier.arrive %0, %1;" ::"n"(int(kBarrier)), "r"(blockDim.x) : "memory");
    }

    template <Barrier kBarrier>
    static __device__ void wait() {
        asm volatile("barrier.sync %0, %1;" ::"n"(int(kBarrier)), "r"(blockDim.x) : "memory");
    }
};

// Box is where a block posts its share of a row, as one word, which needs no fence. Each has a cache line of its own:
// a write to a line that other blocks poll is slow.
//
// The sign of the sum is a stamp, which tells a new share from an old one. Each launch turns the stamps over, so the
// boxes must be zeros before their first launch, and then serve any number of launches with the same `parts`.
struct alignas(128) Box {
    using Word = unsigned long long;
    static constexpr Word kStamp = 1ull << 63;

    static __device__ Word sealed(Share share, Word stamp) {
        return (Word(__float_as_uint(share.sum)) << 32 & ~kStamp) | stamp | __float_as_uint(share.top);
    }

    static __device__ Share opened(Word word) { return {__uint_as_float(word), __uint_as_float((word & ~kStamp) >> 32)}; }

    __device__ void post(Word sealed) {
        asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" ::"l"(__cvta_generic_to_global(&word)), "l"(sealed) : "memory");
    }

    __device__ Word peek() const {
        Word seen;
        asm volatile("ld.relaxed.gpu.global.b64 %0, [%1];" : "=l"(seen) : "l"(__cvta_generic_to_global(&word)) : "memory");
        return seen;
    }

   private:
    Word word;
};

// Exchange is the meeting of a team's messengers over one row. Make it early, since that fetches the block's box.
class Exchange {
   public:
    // There is a box for each part of each row, and a team has at most kBoxesPerLane * kWarp parts.
    __device__ Exchange(const GridTeam& team, Box* all_boxes, int row)
        : team(team), boxes(all_boxes + (long long)row * team.parts), stamp(~boxes[team.part].peek() & Box::kStamp) {}

    // Turns the share of the block into that of the row. The whole warp calls it.
    __device__ Share total(Share ours) const {
        const int lane = threadIdx.x % kWarp;
        __syncwarp();  // Every lane must have read the old stamp.
        if (lane == 0) boxes[team.part].post(Box::sealed(ours, stamp));

        Box::Word words[kBoxesPerLane];
#pragma unroll
        for (int i = 0; i < kBoxesPerLane; i++) {
            words[i] = lane + i * kWarp < team.parts ? ~stamp : Box::sealed({kLowest, 0}, stamp);
        }
        bool waiting;
        do {
            // All the loads start before any is used.
#pragma unroll
            for (int i = 0; i < kBoxesPerLane; i++) {
                if (is_old(words[i])) words[i] = boxes[lane + i * kWarp].peek();
            }
            waiting = false;
#pragma unroll
            for (int i = 0; i < kBoxesPerLane; i++) waiting |= is_old(words[i]);
        } while (__any_sync(kAllLanes, waiting));

        Share seen = Box::opened(words[0]);
#pragma unroll
        for (int i = 1; i < kBoxesPerLane; i++) seen = merge(seen, Box::opened(words[i]));
        return warp_merge(seen);
    }

   private:
    static constexpr int kBoxesPerLane = 5;
    const GridTeam& team;
    Box* const boxes;
    const Box::Word stamp;

    __device__ bool is_old(Box::Word word) const { return (word ^ stamp) & Box::kStamp; }
};
