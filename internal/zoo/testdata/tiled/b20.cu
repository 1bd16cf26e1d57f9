// kspec: op=row_sum args=x,x.stride0,x.stride1,y,rows,cols grid=cdiv(rows,32) block=[32,6] dtypes=float32
typedef long long index_t;

__global__ void strided_sum(const float* in, index_t outer_stride, index_t inner_stride, float* out, index_t outer, index_t inner) {
  __shared__ float lanes[6][32];
  const index_t o = (index_t)blockIdx.x * 32 + threadIdx.x;

  float sum = 0.f, carry = 0.f;
  if (o < outer) {
    for (index_t i = threadIdx.y; i < inner; i += 6) {
      const float term = in[o * outer_stride + i * inner_stride] - carry;
      const float next = sum + term;
      carry = (next - sum) - term;
      sum = next;
    }
  }
  lanes[threadIdx.y][threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y == 0 && o < outer) {
    for (int j = 1; j < 6; ++j) sum += lanes[j][threadIdx.x];
    out[o] = sum;
  }
}
