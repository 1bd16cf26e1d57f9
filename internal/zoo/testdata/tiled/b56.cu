// kspec: op=rmsnorm args=x,weight:float32,y,rows,cols,eps grid=cdiv(rows,4) block=128 dtypes=bfloat16
#include <cuda_bf16.h>
#include <cstdint>

extern "C" __global__ void rmsnorm_bf16(const __nv_bfloat16* src, const float* alpha, __nv_bfloat16* dst, const uint32_t nrows, const uint32_t ncols, const float eps) {
    const uint32_t row  = blockIdx.x*4 + threadIdx.x/32;
    const uint32_t lane = threadIdx.x % 32;
    if (row >= nrows) {
        return;
    }
    const uint64_t row_start = static_cast<uint64_t>(row*ncols);
    src += row_start;
    dst += row_start;

    float tmp = 0.0f;
    for (uint32_t col = lane; col < ncols; col += 32) {
        const float xi = __bfloat162float(src[col]);
        tmp += xi*xi;
    }
#pragma unroll
    for (int offset = 16; offset > 0; offset >>= 1) {
        tmp += __shfl_xor_sync(0xffffffff, tmp, offset, 32);
    }
    const float scale = rsqrtf(tmp/ncols + eps);

    for (uint32_t col = lane; col < ncols; col += 32) {
        dst[col] = __float2bfloat16(scale*__bfloat162float(src[col])*alpha[col]);
    }
}
