// kspec: op=layernorm args=x,weight,bias,y,mean,rstd,cols,eps grid=rows block=128 dtypes=float32 where=cols%32==0&&cols>=128
__global__ void welford_ln(const float* __restrict__ X, const float* __restrict__ W, const float* __restrict__ B, float* __restrict__ Y,
                           float* __restrict__ Mean, float* __restrict__ Rstd, int N, float eps) {
  __shared__ float w_mu[4], w_m2[4];
  X += (long long)blockIdx.x * N;
  Y += (long long)blockIdx.x * N;

  float mu = 0.f, m2 = 0.f, cnt = 0.f;
  for (int j = threadIdx.x; j < N; j += 128) {
    const float v = X[j], delta = v - mu;
    cnt += 1.f;
    mu += delta / cnt;
    m2 += delta * (v - mu);
  }
  for (int l = 1; l < 32; l <<= 1) {
    const float o_mu = __shfl_xor_sync(~0u, mu, l), o_m2 = __shfl_xor_sync(~0u, m2, l);
    const float delta = o_mu - mu;
    m2 += o_m2 + 0.5f * cnt * delta * delta;
    mu = 0.5f * (mu + o_mu);
    cnt *= 2.f;
  }
  if (threadIdx.x % 32 == 0) {
    w_mu[threadIdx.x / 32] = mu;
    w_m2[threadIdx.x / 32] = m2;
  }
  __syncthreads();

  mu = 0.25f * ((w_mu[0] + w_mu[1]) + (w_mu[2] + w_mu[3]));
  m2 = 0.f;
  for (int w = 0; w < 4; ++w) m2 += w_m2[w] + 0.25f * N * (w_mu[w] - mu) * (w_mu[w] - mu);
  const float rs = rsqrtf(m2 / N + eps);

  if (threadIdx.x == 0) {
    Mean[blockIdx.x] = mu;
    Rstd[blockIdx.x] = rs;
  }
  for (int j = threadIdx.x; j < N; j += 128) Y[j] = (X[j] - mu) * rs * W[j] + B[j];
}
