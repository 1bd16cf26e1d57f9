// WRONG on purpose: a three-pass softmax that pads the last chunk of a row with zeros when it sums.
// Each adds exp(0 - max), so rows sum to less than 1 unless their width is a multiple of 4096.
//
// kspec: op=softmax args=x,y,rows,cols,x.stride0,x.stride1,y.stride0,y.stride1 grid=sms block=32
#include <cuda_bf16.h>
#include <cuda_fp16.h>

constexpr int kWarp = 32;
constexpr int kChunk = 4096;

extern "C" __global__ void softmax_zero_fill(const T* x, T* y, int rows, int cols,
                                             long long x_row, long long x_col, long long y_row, long long y_col) {
    for (int row = blockIdx.x; row < rows; row += gridDim.x) {
        const T* in = x + row * x_row;
        T* out = y + row * y_row;

        float top = -3.402823466e38f;
#pragma unroll 1
        for (int c = threadIdx.x; c < cols; c += kWarp) top = fmaxf(top, float(in[c * x_col]));
        for (int d = kWarp / 2; d > 0; d /= 2) top = fmaxf(top, __shfl_xor_sync(0xffffffffu, top, d));

        float sum = 0;
        for (int start = 0; start < cols; start += kChunk) {
#pragma unroll 1
            for (int c = start + threadIdx.x; c < start + kChunk; c += kWarp) {
                sum += expf((c < cols ? float(in[c * x_col]) : 0.0f) - top);  // The 0 should be -inf.
            }
        }
        for (int d = kWarp / 2; d > 0; d /= 2) sum += __shfl_xor_sync(0xffffffffu, sum, d);

#pragma unroll 1
        for (int c = threadIdx.x; c < cols; c += kWarp) out[c * y_col] = T(expf(float(in[c * x_col]) - top) / sum);
    }
}
