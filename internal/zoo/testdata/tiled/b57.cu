// kspec: op=matmul args=a,b,y,m,n,k,a.stride0,a.stride1,b.stride0,b.stride1,y.stride0,y.stride1 grid=[cdiv(n,20),min(cdiv(m,20),65535)] block=[20,20] dtypes=float32,float16 kernel=strided_mm<T>
#include <cuda_fp16.h>
#include <cstdint>

template <typename scalar_t>
__global__ void strided_mm(const scalar_t* a, const scalar_t* b, scalar_t* out, int64_t M, int64_t N, int64_t K,
                           int64_t s_am, int64_t s_ak, int64_t s_bk, int64_t s_bn, int64_t s_om, int64_t s_on) {
  constexpr int W = 20;
  __shared__ float a_sh[W][W + 1], b_sh[W][W + 1];
  const int x = threadIdx.x, y = threadIdx.y;
  const int64_t j = int64_t(blockIdx.x) * W + x;

  for (int64_t top = int64_t(blockIdx.y) * W; top < M; top += int64_t(gridDim.y) * W) {
    const int64_t i = top + y;
    const bool inside = i < M && j < N;
    float total = 0;
    for (int64_t p = 0; p < K; p += W) {
      const int depth = K - p < W ? int(K - p) : W;
      if (i < M && x < depth) a_sh[y][x] = static_cast<float>(a[i * s_am + (p + x) * s_ak]);
      if (j < N && y < depth) b_sh[y][x] = static_cast<float>(b[(p + y) * s_bk + j * s_bn]);
      __syncthreads();
      if (inside)
        for (int q = 0; q < depth; ++q) total += a_sh[y][q] * b_sh[q][x];
      __syncthreads();
    }
    if (inside) out[i * s_om + j * s_on] = static_cast<scalar_t>(total);
  }
}
