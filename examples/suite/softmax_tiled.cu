// Each block of 256 threads takes TILE rows, and each of its warps one row at a time.
// kspec: op=softmax args=x,y,rows,cols grid=cdiv(rows,TILE) block=256 TILE=4
__global__ void softmax_tiled(const T* x, T* y, int rows, int cols) {
  int lane = threadIdx.x % 32, end = min(rows, (int)(blockIdx.x + 1) * TILE);
  for (int row = blockIdx.x * TILE + threadIdx.x / 32; row < end; row += 8) {
    const T* in = x + (size_t)row * cols;
    float top = -INFINITY, sum = 0;
    for (int i = lane; i < cols; i += 32) top = fmaxf(top, in[i]);
    for (int d = 16; d; d /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, d));
    for (int i = lane; i < cols; i += 32) sum += expf(float(in[i]) - top);
    for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
    for (int i = lane; i < cols; i += 32) y[(size_t)row * cols + i] = expf(float(in[i]) - top) / sum;
  }
}
