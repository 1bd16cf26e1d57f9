// kspec: op=transpose args=y,x,cols,rows grid=[cdiv(cols,32),cdiv(rows,32)] block=[32,16] dtypes=float32 where=rows<=2000000
const int TILE = 32, STEP = 16;

__global__ void transposeDiagonal(float* odata, const float* idata, int width, int height)
{
    __shared__ float tile[TILE][TILE + 1];

    const int blockIdx_y = blockIdx.x;
    const int blockIdx_x = (blockIdx.x + blockIdx.y) % gridDim.x;

    long long xIndex = blockIdx_x * TILE + threadIdx.x;
    long long yIndex = blockIdx_y * TILE + threadIdx.y;
    for (int i = 0; i < TILE; i += STEP)
        if (xIndex < width && yIndex + i < height)
            tile[threadIdx.y + i][threadIdx.x] = idata[xIndex + (yIndex + i) * width];

    __syncthreads();

    xIndex = blockIdx_y * TILE + threadIdx.x;
    yIndex = blockIdx_x * TILE + threadIdx.y;
    for (int i = 0; i < TILE; i += STEP)
        if (xIndex < height && yIndex + i < width)
            odata[xIndex + (yIndex + i) * height] = tile[threadIdx.x][threadIdx.y + i];
}
