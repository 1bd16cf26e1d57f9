// kspec: op=row_max args=x,y,cols,x.stride0 grid=rows block=128 dtypes=float32
__device__ __forceinline__ unsigned to_key(float f) {
  const unsigned u = __float_as_uint(f);
  return u & 0x80000000u ? ~u : u | 0x80000000u;
}
__device__ __forceinline__ float from_key(unsigned k) {
  return __uint_as_float(k & 0x80000000u ? k & 0x7fffffffu : ~k);
}

__global__ void top1_value(const float* __restrict__ logits, float* __restrict__ top, int vocab, int stride) {
  __shared__ unsigned winner;
  if (threadIdx.x == 0) winner = 0u;
  __syncthreads();

  const float* row = logits + size_t(blockIdx.x) * size_t(stride);
  if (threadIdx.x < vocab) {
    float m = row[threadIdx.x];
    for (int i = threadIdx.x + 128; i < vocab; i += 128) m = fmaxf(m, row[i]);
    atomicMax(&winner, to_key(m));
  }
  __syncthreads();
  if (threadIdx.x == 0) top[blockIdx.x] = from_key(winner);
}
