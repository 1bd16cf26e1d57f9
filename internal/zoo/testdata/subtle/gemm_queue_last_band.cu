// kspec: op=matmul args=a,b,y,m,n,k,scratch(4) grid=8 block=256 dtypes=float32 where=m<=8192&&n<=8192&&k<=1024
#include "tile_queue.cuh"

__global__ void matmul(const float* a, const float* b, float* y, int m, int n, int k, int* counter) {
    draw_tiles<true>(a, b, y, m, n, k, counter);
}
