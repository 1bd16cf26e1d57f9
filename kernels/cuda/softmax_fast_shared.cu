// `fast` for long rows, which stay in the shared memory of a block or of a cluster.
//
// A thread reads back only what it copied itself, and so needs no barrier for that. The exponentials
// are computed twice: that is hidden behind the memory's time, and room is not spent on them.
//
// kspec: op=softmax args=x,y,rows,cols grid=rows*CLUSTER block=256 shared=cdiv(cols*itemsize,16*256*CLUSTER)*16*256 CLUSTER=1,2,8 where=cols*itemsize<=98304*CLUSTER&&rows*CLUSTER<2147483648
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "async_copy.cuh"
#include "row.cuh"
#include "team.cuh"

// Calls visit with the index in the row of each of this thread's packs, and its place in shared memory.
template <class Visit>
__device__ void each_pack(const Team& team, int packs, Visit visit) {
    extern __shared__ Pack held[];
    Pack* place = held + threadIdx.x;
#pragma unroll 1
    for (int at = team.member; at < packs; at += team.size, place += blockDim.x) visit(at, place);
}

TEAM_KERNEL void __launch_bounds__(512)
    softmax_fast_shared(const T* __restrict__ x, T* __restrict__ y, int rows, int cols) {
    const Team team{};
    // With packs that start on 64 bytes, neighbouring warps do not write to one sector.
    const Row<64> row(team.row, team.member, x, y, rows, cols);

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
