// kspec: op=row_sum args=x,y,cols grid=rows block=min(256,cdiv(cols,128)*32) dtypes=float32 where=cols%4==0
__global__ void rowsum_v4(const float4* __restrict__ in, float* __restrict__ out, int cols) {
  __shared__ float warp_part[8];
  const int n = cols >> 2, lane = threadIdx.x & 31, nwarps = blockDim.x >> 5;
  in += static_cast<size_t>(blockIdx.x) * n;

  float4 a = make_float4(0.f, 0.f, 0.f, 0.f);
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    const float4 v = __ldg(in + i);
    a.x += v.x; a.y += v.y; a.z += v.z; a.w += v.w;
  }
  float s = (a.x + a.y) + (a.z + a.w);
  for (int off = 16; off > 0; off >>= 1) s += __shfl_down_sync(0xffffffff, s, off);
  if (lane == 0) warp_part[threadIdx.x >> 5] = s;
  __syncthreads();

  if (threadIdx.x < 32) {
    s = lane < nwarps ? warp_part[lane] : 0.f;
    for (int off = nwarps >> 1; off > 0; off >>= 1) s += __shfl_down_sync(0xffffffff, s, off);
    if (lane == 0) out[blockIdx.x] = s;
  }
}
