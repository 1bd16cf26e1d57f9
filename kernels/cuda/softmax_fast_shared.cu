// `fast` for long rows: the row is read once, into the shared memory of a block or of a cluster.
//
// Asynchronous copies need no registers, so all of a thread's packs travel together however many
// they are. A thread reads back only what it copied itself, and so needs no barrier for that. The
// exponentials are computed twice: that is hidden behind the memory's time, and room is not spent on them.
//
// kspec: op=softmax args=x,y,rows,cols grid=rows*CLUSTER block=256 shared=cdiv(cols*itemsize,16*256*CLUSTER)*16*256 CLUSTER=1,2,8 where=cols*itemsize<=98304*CLUSTER&&rows*CLUSTER<2147483648
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "row.cuh"

__device__ inline void start_copy(Pack* to, const Pack* from) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)), "l"(__cvta_generic_to_global(from))
                 : "memory");
}

__device__ inline void await_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

// Calls visit with the index in the row of each of this thread's packs, and its place in shared memory.
template <class Visit>
__device__ void each_pack(const Team& team, int packs, Visit visit) {
    extern __shared__ Pack held[];
    Pack* place = held + threadIdx.x;
#pragma unroll 1
    for (int at = team.member; at < packs; at += team.size, place += blockDim.x) visit(at, place);
}

TEAM_KERNEL void __launch_bounds__(1024)
    softmax_fast_shared(const T* __restrict__ x, T* __restrict__ y, int rows, int cols) {
    const Team team{};
    const Row<64> row(team, x, y, rows, cols);  // Warps then share no 32-byte sector.

    each_pack(team, row.packs, [&](int at, Pack* place) { start_copy(place, row.in + at); });
    const float loose = row.load_loose();
    await_copies();

    float top = fmaxf(kLowest, loose);
    each_pack(team, row.packs, [&](int, Pack* place) { top = fmaxf(top, Values(*place).max()); });
    top = warp_reduce(top, Max());

    float sum = fast_exp(loose - top);
    each_pack(team, row.packs, [&](int, Pack* place) { sum += Values(*place).exp_minus(top).sum(); });
    const Share total = team.total({top, warp_reduce(sum, Sum())});
    const float scale = fast_reciprocal(total.sum);

    each_pack(team, row.packs, [&](int at, Pack* place) {
        row.out[at] = Values(*place).exp_minus(total.top).times(scale);
    });
    row.store_loose(fast_exp(loose - total.top) * scale);
}
