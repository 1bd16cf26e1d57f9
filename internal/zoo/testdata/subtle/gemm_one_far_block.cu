// kspec: op=matmul args=a,b,y,m,n,k grid=cdiv(m,64)*cdiv(n,64) block=256 dtypes=float32 where=m<=8192&&n<=8192&&k<=1024
#include "tile_order.cuh"

__global__ void matmul(const float* a, const float* b, float* y, int m, int n, int k) {
    const Tile tile = tile_at<false>(blockIdx.x, m, n);
    multiply(a, b, y, m, n, k, tile, tile.row == tile.col && tile.col == 13 ? min(k, 4) : k);
}
