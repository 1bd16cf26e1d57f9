// y[cols, rows] from x[rows, cols], through tiles in shared memory so that both are accessed along their rows.
//
// kspec: op=transpose args=x,y,rows,cols grid=cdiv(rows,32)*cdiv(cols,32) block=[32,8]
#include <cuda_bf16.h>
#include <cuda_fp16.h>

constexpr int kTile = 32;

extern "C" __global__ void transpose(const T* x, T* y, int rows, int cols) {
    __shared__ T tile[kTile][kTile + 1];  // The extra column spreads a column over the banks.
    const int across = (cols + kTile - 1) / kTile, lane = threadIdx.x;
    const long long top = blockIdx.x / across * kTile, left = blockIdx.x % across * kTile;

#pragma unroll 1
    for (int i = threadIdx.y; i < kTile; i += blockDim.y) {
        if (top + i < rows && left + lane < cols) tile[i][lane] = x[(top + i) * cols + left + lane];
    }
    __syncthreads();
#pragma unroll 1
    for (int i = threadIdx.y; i < kTile; i += blockDim.y) {
        if (left + i < cols && top + lane < rows) y[(left + i) * rows + top + lane] = tile[lane][i];
    }
}
