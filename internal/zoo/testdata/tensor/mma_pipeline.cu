// C = A B^T with a three-stage cp.async pipeline, ldmatrix and mma.sync.
//
// kspec: op=matmul_nt args=a,b,y:float32,n,k grid=[n/64,m/64] block=128 dtypes=float16 FAULT=0
//   where=m%64==0&&n%64==0&&k%32==0&&m<=32768&&n<=32768&&k<=32768
#include <cuda_fp16.h>

__device__ unsigned shared(const void* p) { return __cvta_generic_to_shared(p); }

__device__ void matrices(unsigned (&r)[4], const half* p) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(shared(p)) : "memory");
}

__device__ void mma(float (&d)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

__global__ void gemm(const half* a, const half* b, float* c, int n, int k) {
  __shared__ __align__(16) half as[3][64][40], bs[3][64][40];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32, wr = warp / 2 * 32, wc = warp % 2 * 32;
  int r0 = blockIdx.y * 64, c0 = blockIdx.x * 64, tiles = k / 32;
  auto fetch = [&](int t) {
    if (t < tiles + (FAULT == 3))
      for (int i = threadIdx.x; i < 256; i += 128) {
        int r = i / 4, j = i % 4 * 8;
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared(&as[t % 3][r][j])), "l"(a + (r0 + r) * k + t * 32 + j));
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared(&bs[t % 3][r][j])), "l"(b + (c0 + r) * k + t * 32 + j));
      }
    if (t < tiles || FAULT != 1) asm volatile("cp.async.commit_group;");
  };
  float acc[2][4][4] = {};
  fetch(0), fetch(1);
  for (int t = 0; t < tiles; t++) {
    if (FAULT == 2) fetch(t + 2);
    asm volatile("cp.async.wait_group %0;" ::"n"(FAULT == 2 ? 2 : 1) : "memory");
    __syncthreads();
    if (FAULT != 2) fetch(t + 2);
    for (int kk = 0; kk < 32; kk += 16)
      for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++) {
          unsigned fa[4], fb[4];
          matrices(fa, &as[t % 3][wr + i * 16 + lane % 16][kk + lane / 16 * 8]);
          matrices(fb, &bs[t % 3][wc + j * 16 + lane % 8 + lane / 16 * 8][kk + lane / 8 % 2 * 8]);
          mma(acc[i][2 * j], fa, fb[0], fb[1]);
          mma(acc[i][2 * j + 1], fa, fb[2], fb[3]);
        }
  }
  for (int e = 0; e < 32; e++) {
    int i = e / 16, j = e / 4 % 4, v = e % 4;
    c[(r0 + wr + i * 16 + lane / 4 + v / 2 * 8) * n + c0 + wc + j * 8 + lane % 4 * 2 + v % 2] = acc[i][j][v];
  }
}
