// kspec: op=layernorm args=x,weight,bias,y,mean,rstd,rows,cols,eps grid=cdiv(rows,ROWS_PER_CTA) block=[32,ROWS_PER_CTA] ROWS_PER_CTA=8 dtypes=float32
#define ROWS_PER_CTA 8

__device__ inline float warp_total(float v) {
  for (int i = 16; i > 0; i >>= 1) v += __shfl_xor_sync(0xffffffff, v, i);
  return v;
}

extern "C" __global__ void ln_fwd_kernel(const float* x, const float* gamma, const float* beta, float* z, float* mu_out, float* rs_out, int rows, int cols, float epsilon) {
  __shared__ float mu_s[ROWS_PER_CTA], rs_s[ROWS_PER_CTA];
  const int first = blockIdx.x * ROWS_PER_CTA;
  const int row = first + threadIdx.y;
  const size_t idx = (size_t)min(row, rows - 1) * cols;

  float t = 0.f;
  for (int c = threadIdx.x; c < cols; c += 32) t += x[idx + c];
  const float mu = warp_total(t) / cols;
  t = 0.f;
  for (int c = threadIdx.x; c < cols; c += 32) t += (x[idx + c] - mu) * (x[idx + c] - mu);
  const float rs = rsqrtf(warp_total(t) / cols + epsilon);

  if (row < rows)
    for (int c = threadIdx.x; c < cols; c += 32) z[idx + c] = gamma[c] * (rs * (x[idx + c] - mu)) + beta[c];

  if (threadIdx.x == 0) {
    mu_s[threadIdx.y] = mu;
    rs_s[threadIdx.y] = rs;
  }
  __syncthreads();
  if (threadIdx.y == 0 && threadIdx.x < ROWS_PER_CTA) {
    mu_out[first + threadIdx.x] = mu_s[threadIdx.x];
    rs_out[first + threadIdx.x] = rs_s[threadIdx.x];
  }
}
