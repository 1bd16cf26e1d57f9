// y[m, n] = a[m, k] * b[k, n], through tiles in shared memory, with a thread for each result.
//
// kspec: op=matmul args=a,b,y,m,n,k grid=cdiv(m,16)*cdiv(n,16) block=[16,16]
#include <cuda_bf16.h>
#include <cuda_fp16.h>

constexpr int kTile = 16;

extern "C" __global__ void matmul(const T* a, const T* b, T* y, int m, int n, int k) {
    __shared__ float a_tile[kTile][kTile], b_tile[kTile][kTile];
    const int across = (n + kTile - 1) / kTile, tx = threadIdx.x, ty = threadIdx.y;
    const long long row = blockIdx.x / across * kTile + ty, col = blockIdx.x % across * kTile + tx;

    float sum = 0;
#pragma unroll 1
    for (long long start = 0; start < k; start += kTile) {
        a_tile[ty][tx] = row < m && start + tx < k ? float(a[row * k + start + tx]) : 0.0f;
        b_tile[ty][tx] = col < n && start + ty < k ? float(b[(start + ty) * n + col]) : 0.0f;
        __syncthreads();
        for (int i = 0; i < kTile; i++) sum += a_tile[ty][i] * b_tile[i][tx];
        __syncthreads();
    }
    if (row < m && col < n) y[row * n + col] = T(sum);
}
