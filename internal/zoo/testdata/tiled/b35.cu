// kspec: op=matmul args=a,b,y,m,k grid=cdiv(m,6) block=[32,6] dtypes=float16 where=n==1
#include <cuda_fp16.h>

extern "C" __global__ void hgemv(const half* __restrict__ mat, const half* __restrict__ vec, half* __restrict__ res, int rows, int len) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row >= rows) return;
  const half* src = mat + static_cast<size_t>(row) * len;

  float dot = 0.f;
  if ((len & 1) == 0) {
    const half2* src2 = reinterpret_cast<const half2*>(src);
    const half2* vec2 = reinterpret_cast<const half2*>(vec);
    for (int i = threadIdx.x; i < len / 2; i += 32) {
      const float2 u = __half22float2(src2[i]), v = __half22float2(vec2[i]);
      dot += u.x * v.x + u.y * v.y;
    }
  } else {
    for (int i = threadIdx.x; i < len; i += 32) dot += __half2float(src[i]) * __half2float(vec[i]);
  }
  for (int d = 16; d; d >>= 1) dot += __shfl_down_sync(0xffffffffu, dot, d);
  if (threadIdx.x == 0) res[row] = __float2half(dot);
}
