// kspec: op=matmul args=a,b,y,m,n,k grid=[cdiv(m,24),cdiv(n,24)] block=[24,24] dtypes=float32 where=n<=1000000
const int BS = 24;

__global__ void MatMulKernel(const float* left, const float* right, float* product, int height, int width, int inner)
{
    __shared__ float leftTile[BS][BS];
    __shared__ float rightTile[BS][BS];

    size_t r = blockIdx.x * BS + threadIdx.y;
    size_t c = blockIdx.y * BS + threadIdx.x;
    size_t cLoad = c < width ? c : width - 1;
    int phases = (inner + BS - 1) / BS;
    float value = 0;

    for (int ph = 0; ph < phases; ph++)
    {
        size_t ka = ph * BS + threadIdx.x;
        size_t kb = ph * BS + threadIdx.y;

        leftTile[threadIdx.y][threadIdx.x] = (r < height && ka < inner) ? left[r * inner + ka] : 0.0f;
        if (kb < inner)
            rightTile[threadIdx.y][threadIdx.x] = right[kb * width + cLoad];
        __syncthreads();

        for (int e = 0; e < BS; e++)
            value += leftTile[threadIdx.y][e] * rightTile[e][threadIdx.x];
        __syncthreads();
    }

    if (r < height && c < width)
        product[r * width + c] = value;
}
