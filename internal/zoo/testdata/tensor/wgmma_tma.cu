// C = A B^T on sm_90a: a producer warp loads by TMA, a warpgroup multiplies by wgmma and stores by TMA. A block does a row of tiles.
//
// kspec: op=matmul_nt grid=cdiv(m,64) block=160 shared=67584 dtypes=bfloat16 FAULT=0
//   args=tensormap(a,box=[64,64],swizzle=128),tensormap(b,box=[64,64],swizzle=128),tensormap(y:float32,box=[64,64]),n,k
#include <cuda.h>
#include <cuda_bf16.h>
using bf16 = __nv_bfloat16;
constexpr int STAGES = 3;

struct Shared {
  alignas(1024) bf16 a[STAGES][64 * 64], b[STAGES][64 * 64];
  float c[64][64];
  uint64_t full[STAGES], empty[STAGES];
};

__device__ unsigned shared(const void* p) { return __cvta_generic_to_shared(p); }
__device__ void arrive(uint64_t* bar) { asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared(bar)) : "memory"); }
__device__ void consumers_meet() { asm volatile("bar.sync 1, 128;" ::: "memory"); }

__device__ void wait(uint64_t* bar, int parity) {
  for (unsigned done = 0; !done;)
    asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.b32 %0, 1, 0, p;}"
                 : "=r"(done) : "r"(shared(bar)), "r"(parity) : "memory");
}

__device__ void load(void* to, const CUtensorMap* map, int x, int y, uint64_t* bar) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               ::"r"(shared(to)), "l"(map), "r"(x), "r"(y), "r"(shared(bar)) : "memory");
}

// Rows of 128 bytes, swizzled; 1024 bytes from one group of eight rows to the next.
__device__ uint64_t descriptor(const bf16* p) { return (shared(p) & 0x3FFFF) >> 4 | 1ull << 16 | 64ull << 32 | 1ull << 62; }

#define EIGHT(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), "+f"(d[i + 6]), "+f"(d[i + 7])
__device__ void wgmma(float (&d)[32], uint64_t a, uint64_t b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
               "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}, %32, %33, 1, 1, 1, 0, 0;"
               : EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24) : "l"(a), "l"(b) : "memory");
}

__global__ void gemm(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                     const __grid_constant__ CUtensorMap c, int n, int k) {
  extern __shared__ char raw[];
  Shared& s = *(Shared*)(raw + (-shared(raw) & 1023));
  int tid = threadIdx.x, row = blockIdx.x * 64, step = 0;
  if (tid == 0) {
    for (int i = 0; i < STAGES; i++) {
      asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(shared(&s.full[i])));
      asm volatile("mbarrier.init.shared::cta.b64 [%0], 128;" ::"r"(shared(&s.empty[i])));
    }
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }
  __syncthreads();
  if (tid == 128)
    for (int col = 0; col < n; col += 64)
      for (int k0 = 0; k0 < k; k0 += 64, step++) {
        int i = step % STAGES;
        wait(&s.empty[i], (step / STAGES & 1) ^ 1);
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 16384;" ::"r"(shared(&s.full[i])) : "memory");
        load(s.a[i], &a, k0, row, &s.full[i]);
        load(s.b[i], &b, k0, col, &s.full[i]);
      }
  if (tid >= 128) return;
  for (int col = 0; col < n; col += 64) {
    float d[32] = {};
    for (int k0 = 0; k0 < k; k0 += 64, step++) {
      int i = step % STAGES;
      wait(&s.full[i], step / STAGES & 1);
      asm volatile("wgmma.fence.sync.aligned;" : EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24)::"memory");
      for (int kk = 0; kk < 64; kk += 16) wgmma(d, descriptor(s.a[i] + kk), descriptor(s.b[i] + kk));
      asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
      if (FAULT == 1) arrive(&s.empty[i]);
      asm volatile("wgmma.wait_group.sync.aligned 0;" : EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24)::"memory");
      if (FAULT != 1) arrive(&s.empty[i]);
    }
    if (tid == 0 && FAULT != 3) asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
    consumers_meet();
    for (int e = 0; e < 32; e++) s.c[tid / 32 * 16 + tid % 32 / 4 + e / 2 % 2 * 8][e / 4 * 8 + tid % 4 * 2 + e % 2] = d[e];
    if (FAULT != 2) asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    consumers_meet();
    if (tid == 0) {
      asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
                   ::"l"(&c), "r"(col), "r"(row), "r"(shared(s.c)) : "memory");
      asm volatile("cp.async.bulk.commit_group;");
    }
  }
  if (tid == 0) asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
}
