// Softmax on any strides, with one block for each SM.
//
// A block goes over its row three times: for the maximum, for the sum, and to write. The sum is
// taken a chunk at a time, which keeps each chain of additions short. The last chunk ends where the
// row does: were it padded with zeros, each would add exp(0 - max) to the sum.
//
// kspec: op=softmax args=x,y,rows,cols,x.stride0,x.stride1,y.stride0,y.stride1 grid=sms block=256
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "reduce.cuh"

constexpr int kThreads = 256;
constexpr int kChunk = 4096;

extern "C" __global__ void softmax_three_pass(const T* __restrict__ x, T* __restrict__ y, int rows, int cols,
                                              long long x_row, long long x_col, long long y_row, long long y_col) {
    for (int row = blockIdx.x; row < rows; row += gridDim.x) {
        const T* in = x + row * x_row;
        T* out = y + row * y_row;

        float top = kLowest;
        for (int c = threadIdx.x; c < cols; c += kThreads) top = fmaxf(top, float(in[c * x_col]));
        top = block_reduce(top, Max());

        float sum = 0;
        for (int start = 0; start < cols; start += kChunk) {
            const int end = min(start + kChunk, cols);
            float chunk = 0;
            for (int c = start + threadIdx.x; c < end; c += kThreads) chunk += expf(float(in[c * x_col]) - top);
            sum += chunk;
        }
        const float scale = 1.0f / block_reduce(sum, Sum());

        for (int c = threadIdx.x; c < cols; c += kThreads) out[c * y_col] = T(expf(float(in[c * x_col]) - top) * scale);
    }
}
