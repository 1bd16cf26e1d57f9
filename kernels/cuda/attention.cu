// y = softmax(scale * q * transpose(k)) * v, in one kernel: the last rung of the softmax ladder.
//
// The softmax is the online one, but its rows never reach memory. A warp gets the scores of its queries for one tile of
// keys from the tensor cores, turns them into weights in its registers, and gives those straight back to multiply the
// values. When a row's maximum grows, its output so far is rescaled along with its sum.
//
// With causal, the last query sees every key, and each earlier query one fewer. A query that sees none gets zeros.
//
// kspec: op=attention args=q,k,v,y,heads/kv_heads,queries,keys,scale,causal dtypes=float16,bfloat16 DIM=64,128
//   grid=batch*heads*cdiv(queries,128) block=128 shared=256*DIM*itemsize where=dim==DIM
#include "ampere.cuh"

constexpr int kWarps = 4, kThreads = 32 * kWarps;
// A warp has two strips of 16 queries, so that each tile of keys or values that it loads serves twice.
constexpr int kStrips = 2, kQueries = 16 * kStrips * kWarps, kKeys = 64;
// This many neighbouring lanes hold a row between them.
constexpr int kRowLanes = 4;
constexpr float kHidden = -INFINITY;

struct Shared {
    Swizzled<kQueries, DIM> q;
    Swizzled<kKeys, DIM> k, v;
};

// Starts to load the first rows of a matrix, of which only some may exist. The others become zeros.
template <int kRows>
__device__ void load_rows(Swizzled<kRows, DIM>& to, const T* from, int existing) {
    constexpr int kPacks = DIM / kPack, kAtOnce = kThreads / kPacks;
    const int pack = threadIdx.x % kPacks, first = threadIdx.x / kPacks;
    // The swizzle repeats every eight rows, so one address serves all of a thread's packs.
    T* own = to.pack(first, pack);
    from += threadIdx.x * kPack;
#pragma unroll
    for (int row = 0; row < kRows; row += kAtOnce) copy_pack(own + row * DIM, from + row * DIM, row < existing - first);
}

__device__ inline float fast_exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

// Strip is a lane's part of 16 queries. It has two of their rows, 8 apart.
struct Strip {
    Sums scores[kKeys / 8], output[DIM / 8] = {};
    float top[2] = {kLowest, kLowest}, sum[2] = {};

    __device__ void scale(float factor) {
#pragma unroll
        for (int i = 0; i < kKeys / 2; i++) scores[i / 4].at[i % 4] *= factor;
    }

    // Hides the keys of a row from the given one on.
    __device__ void mask(int row, int first_hidden) {
#pragma unroll
        for (int i = 0; i < kKeys / 4; i++) {
            const int key = i / 2 * 8 + threadIdx.x % 4 * 2 + i % 2;
            if (key >= first_hidden) scores[i / 2].at[2 * row + i % 2] = kHidden;
        }
    }

    // One step of online softmax, in base 2. It leaves a row's weights in the place of its scores.
    __device__ void weigh(int row) {
        float new_top = top[row];
#pragma unroll
        for (int i = 0; i < kKeys / 4; i++) new_top = fmaxf(new_top, scores[i / 2].at[2 * row + i % 2]);
        new_top = warp_reduce(new_top, Max(), kRowLanes);

        const float rescale = fast_exp2(top[row] - new_top);
        top[row] = new_top;
        sum[row] *= rescale;
#pragma unroll
        for (int i = 0; i < DIM / 4; i++) output[i / 2].at[2 * row + i % 2] *= rescale;
#pragma unroll
        for (int i = 0; i < kKeys / 4; i++) {
            float& score = scores[i / 2].at[2 * row + i % 2];
            score = fast_exp2(score - new_top);
            sum[row] += score;
        }
    }

    __device__ void store(int row, T* y, bool exists) const {
        const float total = warp_reduce(sum[row], Sum(), kRowLanes);
        const float share = total == 0 ? 0 : fast_reciprocal(total);
        if (!exists) return;
#pragma unroll
        for (int i = 0; i < DIM / 8; i++) {
            const float pair[] = {output[i].at[2 * row] * share, output[i].at[2 * row + 1] * share};
            *reinterpret_cast<unsigned*>(y + i * 8 + threadIdx.x % 4 * 2) = Word<T>::narrow(pair);
        }
    }
};

// The row, among the block's queries, at which one of this warp's strips starts.
__device__ inline int top_of(int strip) { return (threadIdx.x / 32 * kStrips + strip) * 16; }

__device__ inline void find_scores(Strip (&strips)[kStrips], Shared& shared) {
#pragma unroll
    for (int i = 0; i < kStrips * kKeys / 8; i++) strips[i % kStrips].scores[i / kStrips] = {};
#pragma unroll
    for (int d = 0; d < DIM; d += 16) {
        Operand queries[kStrips];
#pragma unroll
        for (int s = 0; s < kStrips; s++) queries[s] = load_parts(shared.q.tile_down(top_of(s), d));
#pragma unroll
        for (int key = 0; key < kKeys; key += 16) {
            const Operand keys = load_parts(shared.k.tile_across(key, d));
#pragma unroll
            for (int s = 0; s < kStrips; s++) multiply(&strips[s].scores[key / 8], queries[s], keys);
        }
    }
}

__device__ inline void add_values(Strip (&strips)[kStrips], Shared& shared) {
#pragma unroll
    for (int key = 0; key < kKeys; key += 16) {
        Operand weights[kStrips];
#pragma unroll
        for (int s = 0; s < kStrips; s++) weights[s] = rounded(strips[s].scores[key / 8], strips[s].scores[key / 8 + 1]);
#pragma unroll
        for (int d = 0; d < DIM; d += 16) {
            const Operand values = load_transposed_parts(shared.v.tile_down(key, d));
#pragma unroll
            for (int s = 0; s < kStrips; s++) multiply(&strips[s].output[d / 8], weights[s], values);
        }
    }
}

// group is the number of heads that share one head of k and v.
extern "C" __global__ void __launch_bounds__(kThreads, 2)
    attention(const T* q, const T* k, const T* v, T* y, int group, int queries, int keys, float scale, int causal) {
    extern __shared__ __align__(16) char memory[];
    Shared& shared = *reinterpret_cast<Shared*>(memory);

    // The last queries see the most keys, so their blocks start first.
    const int tiles = (queries - 1) / kQueries + 1, head = blockIdx.x / tiles;
    const int first = (tiles - 1 - blockIdx.x % tiles) * kQueries, existing = queries - first;
    const long long start = (1LL * head * queries + first) * DIM, kv_start = 1LL * (head / group) * keys * DIM;
    const auto row_of = [](int strip, int row) { return top_of(strip) + 8 * row + int(threadIdx.x) % 32 / 4; };
    const auto keys_seen_by = [&](int query) { return causal ? keys - max(existing - 1 - query, 0) : keys; };
    const int seen_by_all = keys_seen_by(0), seen_by_any = keys_seen_by(kQueries - 1);
    k += kv_start;
    v += kv_start;

    Strip strips[kStrips];
    if (seen_by_any > 0) {
        load_rows(shared.q, q + start, existing);
        load_rows(shared.k, k, keys);
    }
    // The values load while the keys are multiplied, and the next keys while the values are.
    for (int key = 0; key < seen_by_any; key += kKeys, k += kKeys * DIM, v += kKeys * DIM) {
        wait_for_copies();
        load_rows(shared.v, v, keys - key);
        find_scores(strips, shared);

        wait_for_copies();
        if (kKeys < seen_by_any - key) load_rows(shared.k, k + kKeys * DIM, keys - key - kKeys);
#pragma unroll
        for (int s = 0; s < kStrips; s++) strips[s].scale(scale * 1.4426950409f);
        if (key + kKeys > seen_by_all) {
#pragma unroll
            for (int i = 0; i < 2 * kStrips; i++) strips[i / 2].mask(i % 2, keys_seen_by(row_of(i / 2, i % 2)) - key);
        }
#pragma unroll
        for (int i = 0; i < 2 * kStrips; i++) strips[i / 2].weigh(i % 2);
        add_values(strips, shared);
    }
#pragma unroll
    for (int i = 0; i < 2 * kStrips; i++) {
        const int row = row_of(i / 2, i % 2);
        strips[i / 2].store(i % 2, y + start + row * DIM, row < existing);
    }
}
