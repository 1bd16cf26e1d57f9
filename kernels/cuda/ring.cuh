// The way of a block's workers through its parts of many rows, a step at a time, and through a ring in shared memory.
// A worker reads back only what it copied itself, and so needs no barrier for that.
#pragma once

#include "messenger.cuh"
#include "row.cuh"

#ifndef WORKERS
#define WORKERS 512
#endif

// The packs that a worker and a block move in a step, and the steps by which the loads run ahead of their use.
constexpr int kEach = 2, kStep = kEach * WORKERS, kAhead = 3;

// With packs that start on 128 bytes, neighbouring warps do not write to one line.
using GridRow = Row<128>;

struct Tensors {
    const T* x;
    T* y;
    int rows, cols;

    __device__ GridRow row(int index, int member = 0) const { return GridRow(index, member, x, y, rows, cols); }
};

// Route is what the workers of a block have to do. A pass takes them once over their part of a row.
struct Route {
    const GridTeam& team;
    const Tensors& tensors;
    int steps_in_ring, steps_in_pass, passes_per_row, steps;
    // The steps by which the writes follow the sums.
    int lag;

    __device__ Route(const GridTeam& team, const Tensors& tensors) : team(team), tensors(tensors) {
        unsigned ring_bytes;
        asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(ring_bytes));
        const unsigned rows = (tensors.rows - team.first_row - 1u) / team.teams + 1;
        steps_in_ring = ring_bytes / (kStep * sizeof(Pack));
        steps_in_pass = (max(tensors.cols / kPack, 1) - 1u) / (team.parts * kStep) + 1;
        passes_per_row = steps_in_pass + (rows > 1 ? kAhead : 0) <= steps_in_ring ? 1 : 2;
        steps = rows * passes_per_row * steps_in_pass;
        // A step is written just before a load needs its place. But writing must begin after the row is summed,
        // and before the next one is, since the tray holds only one.
        const int soonest = passes_per_row == 1 ? steps_in_pass : 1, latest = 2 * steps_in_pass - 1;
        lag = min(max(steps_in_ring - kAhead, soonest), latest);
    }
};

// Cursor is a worker's place on its route. Past the last row it has no packs.
class Cursor {
   public:
    __device__ explicit Cursor(const Route& route) : route(route) {}

    __device__ bool is_first_pass() const { return pass == 0; }
    __device__ bool is_last_pass() const { return pass == route.passes_per_row - 1; }
    __device__ bool starts_pass() const { return step == 0; }
    __device__ bool ends_pass() const { return step == route.steps_in_pass - 1; }

    // These are about pack i of the worker's kEach.
    __device__ bool has(int i) const { return at + i * WORKERS < row.packs; }
    __device__ const Pack* in(int i) const { return row.in + at + i * WORKERS; }
    __device__ Pack* out(int i) const { return row.out + at + i * WORKERS; }
    __device__ Pack* place(int i) const {
        extern __shared__ Pack ring[];
        return ring + slot + i * WORKERS;
    }
    __device__ Pack held(int i) const { return has(i) ? *place(i) : absent_pack(); }

    __device__ void advance() {
        slot += kStep;
        if (slot >= route.steps_in_ring * kStep) slot = threadIdx.x;
        at += route.team.parts * kStep;
        if (++step < route.steps_in_pass) return;
        step = 0;
        at = first_at;
        if (++pass < route.passes_per_row) return;
        pass = 0;
        index += route.team.teams;
        row = route.tensors.row(index);
    }

   private:
    const Route& route;
    const int first_at = route.team.part * kStep + threadIdx.x;
    int index = route.team.first_row, pass = 0, step = 0, at = first_at, slot = threadIdx.x;
    GridRow row = route.tensors.row(index);
};
