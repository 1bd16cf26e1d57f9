// kspec: op=matmul_nt args=a,a.stride0,b,b.stride0,y,m,n,k grid=cdiv(m,64)*cdiv(n,64) block=256 dtypes=float32
__device__ __forceinline__ void stage_panel(float (*dst)[68], const float* src, long long ld, int first, int extent, int k0, int K, bool vectorize) {
  const int r = threadIdx.x / 4, kk = threadIdx.x % 4 * 4;
  float v[4] = {0.f, 0.f, 0.f, 0.f};
  if (first + r < extent) {
    const float* p = src + (first + r) * ld + k0 + kk;
    if (vectorize && k0 + kk + 3 < K) {
      const float4 q = __ldg(reinterpret_cast<const float4*>(p));
      v[0] = q.x; v[1] = q.y; v[2] = q.z; v[3] = q.w;
    } else {
      for (int i = 0; i < 4; ++i)
        if (k0 + kk + i < K) v[i] = p[i];
    }
  }
  for (int i = 0; i < 4; ++i) dst[kk + i][r] = v[i];
}

__global__ void scores_kernel(const float* Q, long long ldq, const float* Kmat, long long ldk, float* S, int nq, int nk, int dim) {
  __shared__ float qs[16][68], ks[16][68];
  const int blocks_q = (nq + 63) / 64;
  const int q0 = blockIdx.x % blocks_q * 64, key0 = blockIdx.x / blocks_q * 64;
  const int u = threadIdx.x / 16, v = threadIdx.x % 16;
  const bool vectorize = ldq % 4 == 0 && ldk % 4 == 0;

  float s[4][4] = {};
  for (int d0 = 0; d0 < dim; d0 += 16) {
    stage_panel(qs, Q, ldq, q0, nq, d0, dim, vectorize);
    stage_panel(ks, Kmat, ldk, key0, nk, d0, dim, vectorize);
    __syncthreads();
    for (int d = 0; d < 16; ++d)
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) s[i][j] += qs[d][u + 16 * i] * ks[d][v + 16 * j];
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j) {
      const int r = q0 + u + 16 * i, c = key0 + v + 16 * j;
      if (r < nq && c < nk) S[(long long)r * nk + c] = s[i][j];
    }
}
