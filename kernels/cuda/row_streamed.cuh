// Softmax of a row of any width, which is read twice. It is softmax_online.cu a pack at a time.
#pragma once

#include "row.cuh"

template <int kAlignBytes, class AnyTeam>
__device__ void softmax_streamed(AnyTeam& team, const T* x, T* y, int rows, int cols) {
    const Row<kAlignBytes> row(team, x, y, rows, cols);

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
