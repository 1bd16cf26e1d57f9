// `fast` for GPUs before sm_80, which have no asynchronous copies. It is softmax_online.cu a pack at a time.
//
// kspec: op=softmax args=x,y,rows,cols grid=rows block=256
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "row.cuh"
#include "team.cuh"

extern "C" __global__ void __launch_bounds__(512)
    softmax_fast_streamed(const T* __restrict__ x, T* __restrict__ y, int rows, int cols) {
    const Team team{};
    const Row<sizeof(Pack)> row(team.row, team.member, x, y, rows, cols);

    const float loose = row.load_loose();
    Share seen = {fmaxf(kLowest, loose)};
    seen.sum = fast_exp(loose - seen.top);
#pragma unroll 1
    for (int at = team.member; at < row.packs; at += team.size) {
        const Values values(__ldg(row.in + at));
        const float top = fmaxf(seen.top, values.max());
        seen = {top, seen.sum * fast_exp(seen.top - top) + values.exp_minus(top).sum()};
    }
    const Share total = team.total(warp_merge(seen, team.size));
    const float scale = fast_reciprocal(total.sum);

#pragma unroll 1
    for (int at = team.member; at < row.packs; at += team.size) {
        row.out[at] = Values(__ldg(row.in + at)).exp_minus(total.top).times(scale);
    }
    row.store_loose(fast_exp(loose - total.top) * scale);
}
