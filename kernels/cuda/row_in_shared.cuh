// Softmax of a row that is read once, into the shared memory of its team's blocks.
//
// A thread reads back only what it copied itself, and so needs no barrier for that. The exponentials
// are computed twice: that is hidden behind the memory's time, and room is not spent on them.
#pragma once

#include "async_copy.cuh"
#include "row.cuh"

// Calls visit with the index in the row of each of this thread's packs, and its place in shared memory.
template <class AnyTeam, class Visit>
__device__ void each_pack(const AnyTeam& team, int packs, Visit visit) {
    extern __shared__ Pack held[];
    Pack* place = held + threadIdx.x;
#pragma unroll 1
    for (int at = team.member; at < packs; at += team.size, place += blockDim.x) visit(at, place);
}

// The packs start on a multiple of kAlignBytes, so that neighbouring warps do not write to one sector or line.
template <int kAlignBytes, class AnyTeam>
__device__ void softmax_in_shared(AnyTeam& team, const T* x, T* y, int rows, int cols) {
    const Row<kAlignBytes> row(team, x, y, rows, cols);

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
