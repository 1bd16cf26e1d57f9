// How the `fast` kernels cut up a row.
#pragma once

#include "share.cuh"

// Row is a team's row, cut into aligned packs and the loose elements before and after them. Rows
// of odd widths start anywhere, and would otherwise have to be read an element at a time.
//
// The packs start on a multiple of kAlignBytes. Each member takes at most one loose element, so
// unless cols is a multiple of kAlignBytes / sizeof(T), a team needs (kAlignBytes + 16) / sizeof(T) - 2 members.
template <int kAlignBytes>
struct Row {
    const Pack* in;
    Pack* out;
    int packs;

    __device__ Row(int row, int member, const T* x, T* y, int rows, int cols) {
        const long long start = (long long)row * cols;
        if (row >= rows) cols = 0;  // Such a team has no work, but still shuffles.

        const int head = min(int(-start & (kAlignBytes / sizeof(T) - 1)), cols);
        packs = unsigned(cols - head) / kPack;
        in = reinterpret_cast<const Pack*>(x + start + head);
        out = reinterpret_cast<Pack*>(y + start + head);

        const int column = member < head ? member : member + packs * kPack;
        has_loose = column < cols;
        loose_in = x + start + column;
        loose_out = y + start + column;
    }

    __device__ float load_loose() const { return has_loose ? float(*loose_in) : absent(); }

    __device__ void store_loose(float value) const {
        if (has_loose) *loose_out = T(value);
    }

   private:
    bool has_loose;
    const T* loose_in;
    T* loose_out;
};
