// kspec: op=transpose args=x,y,rows,cols grid=[cdiv(rows,64),cdiv(cols,64)] block=[32,4] dtypes=float16
// where=rows%2==0&&cols%2==0&&cols<=(1<<21)&&rows*cols<(1<<31)
__global__ void transpose_b16_packed(const unsigned* __restrict__ in, unsigned* __restrict__ out, int rows, int cols) {
    __shared__ unsigned even[32][32], odd[32][32];
    const int R = rows / 2, C = cols / 2;
    const int r0 = blockIdx.x * 32, c0 = blockIdx.y * 32, t = threadIdx.x;

    for (int i = threadIdx.y; i < 32; i += 4) {
        if (r0 + i < R && c0 + t < C) {
            const unsigned upper = in[(2 * (r0 + i)) * C + c0 + t];
            const unsigned lower = in[(2 * (r0 + i) + 1) * C + c0 + t];
            even[i][t ^ i] = __byte_perm(upper, lower, 0x5410);
            odd[i][t ^ i] = __byte_perm(upper, lower, 0x7632);
        }
    }
    __syncthreads();
    for (int j = threadIdx.y; j < 32; j += 4) {
        if (c0 + j < C && r0 + t < R) {
            out[(2 * (c0 + j)) * R + r0 + t] = even[t][j ^ t];
            out[(2 * (c0 + j) + 1) * R + r0 + t] = odd[t][j ^ t];
        }
    }
}
