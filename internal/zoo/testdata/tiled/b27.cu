// kspec: op=layernorm args=x,y,mean,rstd,cols,x.stride0,x.stride1,eps grid=rows block=64 dtypes=float32
__global__ void normalize_rows(const float* src, float* dst, float* save_mean, float* save_invstd, int n, long row_stride, long col_stride, float eps) {
  __shared__ double s1[64], s2[64];
  const int t = threadIdx.x;
  const long row = blockIdx.x;
  src += row * row_stride;
  dst += row * n;

  const double pivot = src[0];
  double a = 0, b = 0;
  for (long i = t; i < n; i += 64) {
    const double v = src[i * col_stride] - pivot;
    a += v;
    b += v * v;
  }
  s1[t] = a;
  s2[t] = b;
  for (int half = 32; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) {
      s1[t] += s1[t + half];
      s2[t] += s2[t + half];
    }
  }
  __syncthreads();

  const double ex = s1[0] / n, ex2 = s2[0] / n;
  const float mean = (float)(pivot + ex);
  const float invstd = rsqrtf((float)fmax(ex2 - ex * ex, 0.0) + eps);
  if (t == 0) {
    save_mean[row] = mean;
    save_invstd[row] = invstd;
  }
  for (long i = t; i < n; i += 64) dst[i] = (src[i * col_stride] - mean) * invstd;
}
