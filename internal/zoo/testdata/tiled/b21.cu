// kspec: op=transpose args=y,x,cols,rows grid=cdiv(rows,32)*cdiv(cols,32) block=[32,8] dtypes=float32
#define TILE_DIM 32
#define BLOCK_ROWS 8

__global__ void transposeNoBankConflicts(float* odata, const float* idata, int width, int height) {
  __shared__ float tile[TILE_DIM][TILE_DIM + 1];
  const int tilesX = (width + TILE_DIM - 1) / TILE_DIM;
  const int x0 = blockIdx.x % tilesX * TILE_DIM, y0 = blockIdx.x / tilesX * TILE_DIM;

  for (int j = threadIdx.y; j < TILE_DIM; j += BLOCK_ROWS)
    if (x0 + threadIdx.x < width && y0 + j < height) tile[j][threadIdx.x] = idata[(size_t)(y0 + j) * width + x0 + threadIdx.x];
  __syncthreads();
  for (int j = threadIdx.y; j < TILE_DIM; j += BLOCK_ROWS)
    if (y0 + threadIdx.x < height && x0 + j < width) odata[(size_t)(x0 + j) * height + y0 + threadIdx.x] = tile[threadIdx.x][j];
}
