// kspec: op=matmul args=a,b,y,m,n,k,alpha grid=cdiv(m,64)*cdiv(n,32) block=128 dtypes=float32
#include <cstdint>

namespace {
constexpr int kTileM = 64, kTileN = 32, kTileK = 8, kThreads = 128;
}

extern "C" __global__ void gemm_pingpong(const float* __restrict__ lhs, const float* __restrict__ rhs, float* __restrict__ out, int m, int n, int k, float alpha) {
  __shared__ float lhs_s[2][kTileK][kTileM + 1];
  __shared__ float rhs_s[2][kTileK][kTileN];
  const int tiles_m = (m + kTileM - 1) / kTileM;
  const int row0 = (blockIdx.x % tiles_m) * kTileM, col0 = (blockIdx.x / tiles_m) * kTileN;
  const int tr = threadIdx.x / 8 * 4, tc = threadIdx.x % 8 * 4;
  float lhs_r[4], rhs_r[2], acc[4][4] = {};

  auto fetch = [&](int k0) {
    for (int i = 0; i < 4; ++i) {
      int e = threadIdx.x + i * kThreads, r = row0 + e / kTileK, p = k0 + e % kTileK;
      lhs_r[i] = r < m && p < k ? lhs[int64_t(r) * k + p] : 0.f;
    }
    for (int i = 0; i < 2; ++i) {
      int e = threadIdx.x + i * kThreads, p = k0 + e / kTileN, c = col0 + e % kTileN;
      rhs_r[i] = p < k && c < n ? rhs[int64_t(p) * n + c] : 0.f;
    }
  };
  auto commit = [&](int s) {
    for (int i = 0; i < 4; ++i) { int e = threadIdx.x + i * kThreads; lhs_s[s][e % kTileK][e / kTileK] = lhs_r[i]; }
    for (int i = 0; i < 2; ++i) { int e = threadIdx.x + i * kThreads; rhs_s[s][e / kTileN][e % kTileN] = rhs_r[i]; }
  };

  fetch(0);
  commit(0);
  __syncthreads();
  for (int k0 = 0, s = 0; k0 < k; k0 += kTileK, s ^= 1) {
    const bool more = k0 + kTileK < k;
    if (more) fetch(k0 + kTileK);
    for (int p = 0; p < kTileK; ++p)
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) acc[i][j] += lhs_s[s][p][tr + i] * rhs_s[s][p][tc + j];
    if (more) {
      commit(s ^ 1);
      __syncthreads();
    }
  }
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j)
      if (row0 + tr + i < m && col0 + tc + j < n) out[int64_t(row0 + tr + i) * n + col0 + tc + j] = alpha * acc[i][j];
}
