// kspec: op=matmul args=a,b,y,m,n,k grid=[cdiv(n,TILE),cdiv(m,TILE)] block=[TILE,TILE] TILE=16 dtypes=float32 where=m<=65535*16
#define TILE 16

extern "C" __global__ void matmul_shared(const float* A, const float* B, float* C, int M, int N, int K) {
    __shared__ float sA[TILE][TILE];
    __shared__ float sB[TILE][TILE];
    const int tx = threadIdx.x, ty = threadIdx.y;
    const int row = blockIdx.y * TILE + ty;
    const int col = blockIdx.x * TILE + tx;

    float sum = 0.0f;
    for (int t = 0; t < K; t += TILE) {
        sA[ty][tx] = (row < M && t + tx < K) ? A[(size_t)row * K + t + tx] : 0.0f;
        sB[ty][tx] = (col < N && t + ty < K) ? B[(size_t)(t + ty) * N + col] : 0.0f;
        __syncthreads();
#pragma unroll
        for (int i = 0; i < TILE; ++i) sum += sA[ty][i] * sB[i][tx];
        __syncthreads();
    }
    if (row < M && col < N) C[(size_t)row * N + col] = sum;
}
