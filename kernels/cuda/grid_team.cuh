// A team of any blocks of the grid, which meet in global memory.
//
// Each row is cut into parts, and blocks take the parts in order, as they become free. A block waits
// until all parts of its row have been read, and asks for another only then. So the earliest row always
// gets its blocks, provided that the launch is cooperative and has a block for each part of a row.
#pragma once

#include "share.cuh"

// Counter must be 0 at the launch, and is 0 again after it. Each has a cache line of its own, since blocks poll it.
struct alignas(128) Counter {
    unsigned count;
};

class GridTeam {
   public:
    const int size;
    int member, row;

    // There is a counter for each row and one more, and a share for each part of each row.
    __device__ GridTeam(int rows, int parts, Counter* counters, Share* shares)
        : size(parts * blockDim.x), parts(parts), tasks(rows * parts), counters(counters), shares(shares) {
        take(blockIdx.x);
    }

    // Turns the share of each warp into that of the row. The whole block calls it, once for each part.
    __device__ Share total(Share of_warp) {
        __shared__ Share of_ours[kWarp], of_all[kWarp];
        const Share ours = merge_warps(of_warp, of_ours, blockDim.x / kWarp);
        if (threadIdx.x == 0) {
            shares[task] = ours;
            meet(&counters[1 + row].count);
        }
        __syncthreads();

        Share seen = {kLowest, 0};
#pragma unroll 1
        for (int i = threadIdx.x; i < parts; i += blockDim.x) seen = merge(seen, shares[row * parts + i]);
        seen = merge_warps(warp_merge(seen), of_all, blockDim.x / kWarp);

        // The ticket travels while the part is written.
        if (threadIdx.x == 0 && tasks > gridDim.x) ticket = atomicInc(&counters[0].count, tasks - 1);
        return seen;
    }

    // Moves on to another part, and returns false if none is left.
    __device__ bool next() {
        if (tasks <= gridDim.x) return false;

        __shared__ unsigned drawn;
        if (threadIdx.x == 0) drawn = ticket;
        __syncthreads();
        take(gridDim.x + drawn);
        return task < tasks;
    }

   private:
    const unsigned parts, tasks;
    Counter* const counters;
    Share* const shares;
    unsigned task, ticket = 0;

    __device__ void take(unsigned next_task) {
        task = next_task;
        row = task / parts;
        member = task % parts * blockDim.x + threadIdx.x;
    }

    // The last block to arrive turns the count back to 0, which frees the others.
    __device__ void meet(unsigned* count) const {
        const size_t address = __cvta_generic_to_global(count);
        asm volatile("red.release.gpu.global.inc.u32 [%0], %1;" ::"l"(address), "r"(parts - 1) : "memory");
        unsigned waiting;
        do {
            asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(waiting) : "l"(address) : "memory");
        } while (waiting != 0);
    }
};
