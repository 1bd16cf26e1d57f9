// kspec: op=transpose args=rows,cols,x,x.stride0,y,y.stride0 grid=[cdiv(rows,16),cdiv(cols,64)] block=256 dtypes=float32 where=cols<=4000000
#include <cstddef>

extern "C" __global__ void somatcopy_t(int m, int n, const float* A, ptrdiff_t lda, float* B, ptrdiff_t ldb)
{
    __shared__ float sA[16][65];
    const ptrdiff_t ibx = (ptrdiff_t)blockIdx.x * 16;
    const ptrdiff_t iby = (ptrdiff_t)blockIdx.y * 64;

    A += ibx * lda + iby;
    B += iby * m + ibx;

    int j = threadIdx.x % 64;
    for (int i = threadIdx.x / 64; i < 16; i += 4) {
        if (ibx + i < m && iby + j < n) sA[i][j] = A[i * lda + j];
    }
    __syncthreads();

    const int i = threadIdx.x % 16;
    for (j = threadIdx.x / 16; j < 64; j += 16) {
        if (ibx + i < m && iby + j < n) B[j * ldb + i] = sA[i][j];
    }
}
