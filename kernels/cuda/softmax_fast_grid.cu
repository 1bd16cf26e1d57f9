// `fast` for rows so long, or so few, that each is split over many SMs. In one step a worker loads some packs into its
// ring, sums earlier ones, and writes still earlier ones. So the memory stays busy with the next row while the
// messengers add up the last one. A row that the rings cannot hold passes through them twice.
//
// A block is WORKERS threads and a warp, and its ring has more than kAhead steps. The grid has no more teams than rows.
// The messengers take the loose elements, for which a row needs three parts.
//
// kspec: op=softmax args=x,y,rows,cols,3,scratch(128*rows*3) grid=min(rows,TEAMS)*3 block=WORKERS+32 WORKERS=64 TEAMS=1,2
//   shared=STEPS*WORKERS*32 STEPS=4,9 where=rows<=65536
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "async_copy.cuh"
#include "ring.cuh"

__device__ inline void load_step(const Cursor& cursor) {
#pragma unroll
    for (int i = 0; i < kEach; i++) {
        if (cursor.has(i)) start_copy(cursor.place(i), cursor.in(i));
    }
    end_group_of_copies();
}

__device__ inline void sum_step(const Cursor& cursor, Share& seen) {
    Values values[kEach];
    float top = seen.top;
#pragma unroll
    for (int i = 0; i < kEach; i++) {
        values[i] = Values(cursor.held(i));
        top = fmaxf(top, values[i].max());
    }
    seen = {top, seen.sum * fast_exp(seen.top - top)};
#pragma unroll
    for (int i = 0; i < kEach; i++) seen.sum += values[i].exp_minus(top).sum();

    if (cursor.ends_pass()) {
        Tray::put_share(warp_merge(seen));
        seen = {kLowest, 0};
    }
}

__device__ inline void write_step(const Cursor& cursor, Share& total) {
    if (cursor.starts_pass()) total = Tray::take_total();
    Pack packs[kEach];
#pragma unroll
    for (int i = 0; i < kEach; i++) packs[i] = cursor.held(i);
#pragma unroll
    for (int i = 0; i < kEach; i++) {
        const Pack result = Values(packs[i]).exp_minus(total.top).times(fast_reciprocal(total.sum));
        if (cursor.has(i)) *cursor.out(i) = result;
    }
}

__device__ inline void work(const Route& route) {
    Cursor loaded(route), summed = loaded, written = loaded;
    Share seen = {kLowest, 0}, total = seen;
#pragma unroll 1
    for (int step = -kAhead; step < route.steps + route.lag; step++) {
        if (step >= route.lag) {
            if (written.is_last_pass()) write_step(written, total);
            written.advance();
        }
        load_step(loaded);
        loaded.advance();
        if (0 <= step && step < route.steps) {
            await_groups_but<kAhead>();
            if (summed.is_first_pass()) sum_step(summed, seen);
            summed.advance();
        }
    }
}

__device__ inline void relay(const GridTeam& team, const Tensors& tensors, Box* boxes) {
#pragma unroll 1
    for (int index = team.first_row; index < tensors.rows; index += team.teams) {
        const Exchange exchange(team, boxes, index);
        const GridRow row = tensors.row(index, team.part * kWarp + threadIdx.x % kWarp);
        const float loose = row.load_loose();
        const Share total = exchange.total(warp_merge(merge(Tray::take_shares(), {loose, 1})));
        Tray::put_total(total);
        row.store_loose(fast_exp(loose - total.top) * fast_reciprocal(total.sum));
    }
}

extern "C" __global__ void __launch_bounds__(WORKERS + kWarp, 1)
    softmax_fast_grid(const T* __restrict__ x, T* __restrict__ y, int rows, int cols, int parts, Box* boxes) {
    const GridTeam team{parts};
    const Tensors tensors{x, y, rows, cols};
    if (threadIdx.x < WORKERS) {
        work(Route(team, tensors));
    } else {
        relay(team, tensors, boxes);
    }
}
