// kspec: op=transpose args=x,x.stride0,x.stride1,y,y.stride0,y.stride1,rows,cols grid=2*sms block=192 dtypes=bfloat16,float32 kernel=permute_2d<T>
#include <cuda_bf16.h>
using ll = long long;

template <class E>
__global__ void permute_2d(const E* in, ll is0, ll is1, E* out, ll os0, ll os1, ll d0, ll d1) {
  constexpr int H = 24, W = 40;
  __shared__ E buf[H][W + 1];
  const ll t1 = (d1 + W - 1) / W, total = (d0 + H - 1) / H * t1;

  for (ll t = blockIdx.x; t < total; t += gridDim.x) {
    const ll i0 = t / t1 * H, j0 = t % t1 * W;
    for (int e = threadIdx.x; e < H * W; e += blockDim.x) {
      const int i = e / W, j = e % W;
      if (i0 + i < d0 && j0 + j < d1) buf[i][j] = in[(i0 + i) * is0 + (j0 + j) * is1];
    }
    __syncthreads();
    for (int e = threadIdx.x; e < H * W; e += blockDim.x) {
      const int j = e / H, i = e % H;
      if (i0 + i < d0 && j0 + j < d1) out[(j0 + j) * os0 + (i0 + i) * os1] = buf[i][j];
    }
    __syncthreads();
  }
}
