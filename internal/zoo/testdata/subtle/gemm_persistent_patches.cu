// kspec: op=matmul args=a,b,y,m,n,k grid=sms block=256 dtypes=float32 where=m<=8192&&n<=8192&&k<=1024
#include "tile_order.cuh"

__global__ void matmul(const float* a, const float* b, float* y, int m, int n, int k) {
    const int tiles = ((m - 1) / TILE + 1) * ((n - 1) / TILE + 1);
    for (int index = blockIdx.x; index < tiles; index += gridDim.x) multiply(a, b, y, m, n, k, tile_at<false>(index, m, n), k);
}
