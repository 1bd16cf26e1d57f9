// kspec: op=matmul args=a,b,y,m,n,k grid=[m/32,n/64] block=128 dtypes=float16 where=m%32==0&&n%64==0&&k%16==0&&n<=(1<<21)
#include <cuda_fp16.h>

// 2x2 warps, each with a 16x32 piece of a 32x64 tile.
union SharedStorage {
  struct { float a[16][32]; float b[16][64]; } main;
  float out[4][16][33];
};

__global__ void hgemm_warptile(const half* __restrict__ A, const half* __restrict__ B, half* __restrict__ C, int M, int N, int K) {
  __shared__ SharedStorage smem;
  const int warp = threadIdx.x >> 5, lane = threadIdx.x & 31;
  const int wm = (warp >> 1) * 16, wn = (warp & 1) * 32;
  const int lm = (lane >> 3) * 4, ln = (lane & 7) * 4;
  const size_t m0 = size_t(blockIdx.x) * 32, n0 = size_t(blockIdx.y) * 64;

  float frag[4][4] = {};
  for (size_t k0 = 0; k0 < K; k0 += 16) {
    __syncthreads();
    for (int e = threadIdx.x; e < 32 * 16; e += 128) smem.main.a[e & 15][e >> 4] = __half2float(A[(m0 + (e >> 4)) * K + k0 + (e & 15)]);
    for (int e = threadIdx.x; e < 16 * 64; e += 128) smem.main.b[e >> 6][e & 63] = __half2float(B[(k0 + (e >> 6)) * N + n0 + (e & 63)]);
    __syncthreads();
    for (int p = 0; p < 16; ++p)
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) frag[i][j] += smem.main.a[p][wm + lm + i] * smem.main.b[p][wn + ln + j];
  }

  // Each warp passes its piece through shared memory so that the stores coalesce.
  __syncwarp();
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j) smem.out[warp][lm + i][ln + j] = frag[i][j];
  __syncwarp();
  for (int r = 0; r < 16; ++r) C[(m0 + wm + r) * N + n0 + wn + lane] = __float2half(smem.out[warp][r][lane]);
}
