// A warpgroup multiplies one 64x8 tile of the result from FP8, in the tensor cores' own short sums. b is n x k.
// kspec: op=matmul_nt args=a:e4m3,b:e4m3,y,m,n,k grid=m/64*(n/8) block=128 where=m%64==0&&n%8==0&&k%32==0
extern "C" __global__ void wgmma_fp8(const unsigned* a, const unsigned* b, float* y, int m, int n, int k) {
    __shared__ alignas(128) unsigned tile[2][8][4];
    const int t = threadIdx.x, words = k / 4;
    const long long row = blockIdx.x / (n / 8) * 64 + t / 32 * 16 + t % 32 / 4, col = blockIdx.x % (n / 8) * 8;
    const unsigned long long descriptor = (__cvta_generic_to_shared(tile) & 0x3ffff) / 16 | 8 << 16;
    float sums[4] = {};
    for (int i = 0; i < words; i += 8) {
        if (t < 64) tile[t / 32][t / 4 % 8][t % 4] = b[(col + t / 4 % 8) * words + i + t / 32 * 4 + t % 4];
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        __syncthreads();
        const unsigned* own = a + row * words + i + t % 4;
        asm volatile("wgmma.fence.sync.aligned;"
                     "wgmma.mma_async.sync.aligned.m64n8k32.f32.e4m3.e4m3 {%0,%1,%2,%3}, {%4,%5,%6,%7}, %8, 1, 1, 1;"
                     "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                     : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                     : "r"(own[0]), "r"(own[8 * words]), "r"(own[4]), "r"(own[8 * words + 4]), "l"(descriptor)
                     : "memory");
        __syncthreads();
    }
    for (int j = 0; j < 4; j++) y[(row + j / 2 * 8) * n + col + t % 4 * 2 + j % 2] = sums[j];
}
