// kspec: op=rmsnorm args=x,weight,y,cols,eps grid=rows block=128 dtypes=float16 where=cols%2==0
#include <cuda_fp16.h>

__global__ void rmsnorm_half2(const half2* __restrict__ x, const half2* __restrict__ w, half2* __restrict__ y, int dim, float eps) {
  __shared__ float tree[128];
  const int pairs = dim >> 1, tid = threadIdx.x;
  x += (size_t)blockIdx.x * pairs;
  y += (size_t)blockIdx.x * pairs;

  float ss = 0.f;
  for (int i = tid; i < pairs; i += 128) {
    const half2 v = x[i];
    const float2 sq = __half22float2(__hmul2(v, v));
    ss += sq.x + sq.y;
  }
  tree[tid] = ss;
  __syncthreads();
  for (int s = 64; s > 0; s >>= 1) {
    if (tid < s) tree[tid] += tree[tid + s];
    __syncthreads();
  }
  const float r = rsqrtf(tree[0] / dim + eps);

  for (int i = tid; i < pairs; i += 128) {
    const float2 v = __half22float2(x[i]), g = __half22float2(w[i]);
    y[i] = __floats2half2_rn(v.x * r * g.x, v.y * r * g.y);
  }
}
