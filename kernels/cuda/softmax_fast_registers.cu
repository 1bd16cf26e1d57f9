// `fast` for rows that fit in registers: one read, one exponential and one write for each element.
//
// Each thread asks for all its PACKS packs before it uses any, so that they travel together. Narrow
// rows take a part of a warp each. Each warp works relative to its own maximum, so that the warps
// of a wide row meet only once. When long rows are few, each is spread over the SMs of a cluster.
//
// kspec: op=softmax args=x,y,rows,cols grid=(CLUSTER>1?rows*CLUSTER:cdiv(rows,4)) block=[LANES*CLUSTER,CLUSTER>1?1:4] LANES=16,64 PACKS=1,8 CLUSTER=1,2 where=cols*itemsize<=16*PACKS*LANES*CLUSTER*CLUSTER&&rows*CLUSTER<2147483648
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "row.cuh"
#include "team.cuh"

TEAM_KERNEL void __launch_bounds__(512)
    softmax_fast_registers(const T* __restrict__ x, T* __restrict__ y, int rows, int cols) {
    const MessagingTeam team{};
    const Row<sizeof(Pack)> row(team.row, team.member, x, y, rows, cols);

    Pack packs[PACKS];
#pragma unroll
    for (int i = 0; i < PACKS; i++) {
        const int at = team.member + i * team.size;
        packs[i] = at < row.packs ? __ldg(row.in + at) : absent_pack();
    }
    float loose = row.load_loose();

    Values values[PACKS];
    float top = fmaxf(kLowest, loose);
#pragma unroll
    for (int i = 0; i < PACKS; i++) {
        values[i] = Values(packs[i]);
        top = fmaxf(top, values[i].max());
    }
    top = warp_reduce(top, Max(), team.size);

    loose = fast_exp(loose - top);
    float sum = loose;
#pragma unroll
    for (int i = 0; i < PACKS; i++) {
        values[i] = values[i].exp_minus(top);
        sum += values[i].sum();
    }
    const Share total = team.total({top, warp_reduce(sum, Sum(), team.size)});
    const float scale = fast_exp(top - total.top) * fast_reciprocal(total.sum);

#pragma unroll
    for (int i = 0; i < PACKS; i++) {
        const int at = team.member + i * team.size;
        if (at < row.packs) row.out[at] = values[i].times(scale);
    }
    row.store_loose(loose * scale);
}
