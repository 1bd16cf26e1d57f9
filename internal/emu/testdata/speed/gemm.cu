// c = a b^T for square matrices of float16, in the usual ways. But for the first, a block computes 128 by 128 sums.
#include <cuda_fp16.h>
#include <mma.h>

constexpr int TILE = 128;

__device__ inline unsigned in_shared(const void* p) { return __cvta_generic_to_shared(p); }

// As in a tutorial: four warps have 64 by 64 sums, and move one value at a time.
extern "C" __global__ void by_plain_wmma(const half* a, const half* b, float* c, int n) {
    using namespace nvcuda::wmma;
    __shared__ __align__(32) half as[64][40], bs[64][40];
    const int row = threadIdx.x / 64 * 32, column = threadIdx.x / 32 % 2 * 32;
    fragment<accumulator, 16, 16, 16, float> sums[4];
    for (int i = 0; i < 4; i++) fill_fragment(sums[i], 0.f);
    for (int k = 0; k < n; k += 32) {
        for (int i = threadIdx.x; i < 64 * 32; i += 128) {
            const int r = i / 32, at = i % 32, in_a = blockIdx.y * 64 + r, in_b = blockIdx.x * 64 + r;
            as[r][at] = in_a < n && k + at < n ? a[in_a * n + k + at] : half(0.f);
            bs[r][at] = in_b < n && k + at < n ? b[in_b * n + k + at] : half(0.f);
        }
        __syncthreads();
        for (int i = 0; i < 8; i++) {
            fragment<matrix_a, 16, 16, 16, half, row_major> p;
            fragment<matrix_b, 16, 16, 16, half, col_major> q;
            load_matrix_sync(p, &as[row + i % 4 / 2 * 16][i / 4 * 16], 40);
            load_matrix_sync(q, &bs[column + i % 2 * 16][i / 4 * 16], 40);
            mma_sync(sums[i % 4], p, q, sums[i % 4]);
        }
        __syncthreads();
    }
    c += (blockIdx.y * 64 + row) * n + blockIdx.x * 64 + column;
    for (int i = 0; i < 4; i++) store_matrix_sync(c + i / 2 * 16 * n + i % 2 * 16, sums[i], n, mem_row_major);
}

// Each of eight warps has 64 by 32 sums, and the block reads through registers.
extern "C" __global__ void by_wmma(const half* a, const half* b, float* c, int n) {
    using namespace nvcuda::wmma;
    __shared__ __align__(32) half as[TILE][40], bs[TILE][40];
    const int row = threadIdx.x / 128 * 64, column = threadIdx.x / 32 % 4 * 32;
    fragment<accumulator, 16, 16, 16, float> sums[4][2];
    for (int i = 0; i < 8; i++) fill_fragment(sums[i / 2][i % 2], 0.f);
    for (int k = 0; k < n; k += 32) {
        for (int r = threadIdx.x / 4, at = threadIdx.x % 4 * 8; r < TILE; r += 64) {
            *(uint4*)&as[r][at] = *(const uint4*)&a[(blockIdx.y * TILE + r) * n + k + at];
            *(uint4*)&bs[r][at] = *(const uint4*)&b[(blockIdx.x * TILE + r) * n + k + at];
        }
        __syncthreads();
        for (int step = 0; step < 32; step += 16) {
            fragment<matrix_a, 16, 16, 16, half, row_major> p[4];
            fragment<matrix_b, 16, 16, 16, half, col_major> q[2];
            for (int i = 0; i < 4; i++) load_matrix_sync(p[i], &as[row + 16 * i][step], 40);
            for (int j = 0; j < 2; j++) load_matrix_sync(q[j], &bs[column + 16 * j][step], 40);
            for (int i = 0; i < 8; i++) mma_sync(sums[i / 2][i % 2], p[i / 2], q[i % 2], sums[i / 2][i % 2]);
        }
        __syncthreads();
    }
    c += (blockIdx.y * TILE + row) * n + blockIdx.x * TILE + column;
    for (int i = 0; i < 8; i++) store_matrix_sync(c + i / 2 * 16 * n + i % 2 * 16, sums[i / 2][i % 2], n, mem_row_major);
}

__device__ inline void load_tiles(unsigned (&to)[4], const half* from) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) : "r"(in_shared(from)) : "memory");
}

__device__ inline void multiply(float (&d)[4], const unsigned (&p)[4], unsigned q0, unsigned q1) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "r"(p[0]), "r"(p[1]), "r"(p[2]), "r"(p[3]), "r"(q0), "r"(q1));
}

__device__ inline void copy(half* to, const half* from) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(in_shared(to)), "l"(from) : "memory");
}

// Stores a warp's 16 by 8 sums.
__device__ inline void store(float* c, int n, const float* d) {
    c += threadIdx.x % 32 / 4 * n + threadIdx.x % 4 * 2;
    *(float2*)c = {d[0], d[1]};
    *(float2*)(c + 8 * n) = {d[2], d[3]};
}

// The same warps, with two stages of cp.async.
extern "C" __global__ void by_mma(const half* a, const half* b, float* c, int n) {
    __shared__ __align__(16) half as[2][TILE][40], bs[2][TILE][40];
    const int row = threadIdx.x / 128 * 64, column = threadIdx.x / 32 % 4 * 32, lane = threadIdx.x % 32;
    float sums[4][4][4] = {};
    for (int k = 0, stage = 0; k <= n; k += 32, stage ^= 1) {
        asm volatile("cp.async.wait_all;" ::: "memory");
        __syncthreads();
        for (int r = threadIdx.x / 4, at = threadIdx.x % 4 * 8; k < n && r < TILE; r += 64) {
            copy(&as[stage][r][at], &a[(blockIdx.y * TILE + r) * n + k + at]);
            copy(&bs[stage][r][at], &b[(blockIdx.x * TILE + r) * n + k + at]);
        }
        if (k == 0) continue;
        for (int step = lane / 16 * 8; step < 32; step += 16) {
            unsigned p[4][4], q[2][4];
            for (int i = 0; i < 4; i++) load_tiles(p[i], &as[stage ^ 1][row + 16 * i + lane % 16][step]);
            for (int j = 0; j < 2; j++) load_tiles(q[j], &bs[stage ^ 1][column + 16 * j + lane % 16][step]);
#pragma unroll
            for (int i = 0; i < 16; i++) multiply(sums[i / 4][i % 4], p[i / 4], q[i % 4 / 2][i % 2], q[i % 4 / 2][i % 2 + 2]);
        }
    }
    c += (blockIdx.y * TILE + row) * n + blockIdx.x * TILE + column;
#pragma unroll
    for (int i = 0; i < 16; i++) store(c + i / 4 * 16 * n + i % 4 * 8, n, sums[i / 4][i % 4]);
}

struct alignas(64) Map { char bytes[128]; };

__device__ inline void wait(unsigned long long* bar, int parity) {
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }"
                 ::"r"(in_shared(bar)), "r"(parity) : "memory");
}

__device__ inline void load_box(half* to, const Map* map, int x, int y, unsigned long long* bar) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                 ::"r"(in_shared(to)), "l"(map), "r"(x), "r"(y), "r"(in_shared(bar)) : "memory");
}

__device__ inline unsigned long long descriptor(const half* p) { return in_shared(p) >> 4 | 64ull << 32 | 1ull << 62; }

#define FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define SUMS SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)

// Two warpgroups multiply, and one more thread fills three stages by TMA. The boxes are 64 by 128, swizzled by 128 bytes.
extern "C" __global__ void by_wgmma(const __grid_constant__ Map a, const __grid_constant__ Map b, float* c, int n) {
    extern __shared__ __align__(1024) half stages[][2][TILE * 64];
    __shared__ unsigned long long full[3], empty[3];
    if (threadIdx.x < 3) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(in_shared(full + threadIdx.x)) : "memory");
        asm volatile("mbarrier.init.shared.b64 [%0], 256;" ::"r"(in_shared(empty + threadIdx.x)) : "memory");
        asm volatile("fence.proxy.async;" ::: "memory");
    }
    __syncthreads();
    for (int k = 0; threadIdx.x == 256 && k < n / 64; k++) {
        wait(empty + k % 3, 1 - k / 3 % 2);
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 32768;" ::"r"(in_shared(full + k % 3)) : "memory");
        load_box(stages[k % 3][0], &a, 64 * k, blockIdx.y * TILE, full + k % 3);
        load_box(stages[k % 3][1], &b, 64 * k, blockIdx.x * TILE, full + k % 3);
    }
    if (threadIdx.x >= 256) return;
    float d[64] = {};
    for (int k = 0; k < n / 64; k++) {
        wait(full + k % 3, k / 3 % 2);
        asm volatile("wgmma.fence.sync.aligned;" : SUMS::"memory");
        for (int step = 0; step < 64; step += 16)
            asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
                         "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,"
                         "%43,%44,%45,%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63}, %64, %65, 1, 1, 1, 0, 0;"
                         : SUMS : "l"(descriptor(stages[k % 3][0] + threadIdx.x / 128 * 64 * 64 + step)), "l"(descriptor(stages[k % 3][1] + step)));
        asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" : SUMS::"memory");
        asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(in_shared(empty + k % 3)) : "memory");
    }
    c += (blockIdx.y * TILE + threadIdx.x / 32 * 16) * n + blockIdx.x * TILE;
#pragma unroll
    for (int j = 0; j < 16; j++) store(c + 8 * j, n, d + 4 * j);
}
