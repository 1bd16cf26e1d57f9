// kspec: op=matmul_nt args=a,b,y,m,n,k grid=[n/64,m/32] block=128 dtypes=float16 where=m%32==0&&n%64==0&&k%2==0&&m<=(1<<20)
#include <cuda_fp16.h>

// logits[tokens, vocab] = hidden[tokens, dim] * embed[vocab, dim]^T
__global__ void lm_head(const __half* __restrict__ hidden, const __half* __restrict__ embed, __half* __restrict__ logits, int tokens, int vocab, int dim) {
    __shared__ __align__(16) __half2 sh[96][4];
    const int t0 = blockIdx.y * 32, v0 = blockIdx.x * 64;
    const int tid = threadIdx.x;
    const __half* src = tid < 32 ? hidden + (size_t)(t0 + tid) * dim : embed + (size_t)(v0 + min(tid, 95) - 32) * dim;
    const int r = tid / 16 * 4, c = tid % 16 * 4;

    float acc[4][4] = {};
    for (int d = 0; d < dim; d += 8) {
        if (tid < 96)
            for (int p = 0; p < 4; p++)
                sh[tid][p] = d + 2 * p < dim ? *reinterpret_cast<const __half2*>(src + d + 2 * p) : __float2half2_rn(0.f);
        __syncthreads();
        for (int p = 0; p < 4; p++)
            for (int i = 0; i < 4; i++) {
                const float2 h = __half22float2(sh[r + i][p]);
                for (int j = 0; j < 4; j++) {
                    const float2 e = __half22float2(sh[32 + c + j][p]);
                    acc[i][j] = fmaf(h.y, e.y, fmaf(h.x, e.x, acc[i][j]));
                }
            }
        __syncthreads();
    }

    const size_t origin = t0 * vocab + v0;
    for (int i = 0; i < 4; i++) {
        __half2* dst = reinterpret_cast<__half2*>(logits + origin + (size_t)(r + i) * vocab + c);
        dst[0] = __floats2half2_rn(acc[i][0], acc[i][1]);
        dst[1] = __floats2half2_rn(acc[i][2], acc[i][3]);
    }
}
