// kspec: op=row_max args=x,y,rows,cols grid=cdiv(rows,10) block=[16,10] dtypes=bfloat16 where=cols%2==0
#include <cuda_bf16.h>

__global__ void rowmax_bf162(const __nv_bfloat162* __restrict__ x, __nv_bfloat16* __restrict__ y, int rows, int cols) {
    const int row = blockIdx.x * blockDim.y + threadIdx.y;
    const int pairs = cols / 2;
    const __nv_bfloat162* p = x + (long long)min(row, rows - 1) * pairs;

    __nv_bfloat162 top = p[0];
    for (int i = threadIdx.x; i < pairs; i += 16) top = __hmax2(top, p[i]);

    float m = fmaxf(__low2float(top), __high2float(top));
#pragma unroll
    for (int w = 8; w > 0; w >>= 1) m = fmaxf(m, __shfl_xor_sync(0xffffffff, m, w, 16));
    if (threadIdx.x == 0 && row < rows) y[row] = __float2bfloat16(m);
}
