// A warp multiplies one 16x8 tile of the result with tensor cores, accumulating in float32. b is n x k.
// kspec: op=matmul_nt args=a,b,y:float32,m,n,k grid=m/16*(n/8) block=32 where=m%16==0&&n%8==0&&k%16==0
#include <cuda_bf16.h>
#include <cuda_fp16.h>

extern "C" __global__ void tensor_cores(const T* a, const T* b, float* y, int m, int n, int k) {
    const int group = threadIdx.x / 4, pair = threadIdx.x % 4 * 2;
    const long long row = blockIdx.x / (n / 8) * 16 + group, col = blockIdx.x % (n / 8) * 8;
    float sums[4] = {};
    for (long long i = pair; i < k; i += 16) {
        const auto at = [&](const T* matrix, long long line, int step) { return *(const unsigned*)(matrix + line * k + i + step); };
        asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(at(a, row, 0)), "r"(at(a, row + 8, 0)), "r"(at(a, row, 8)), "r"(at(a, row + 8, 8)),
              "r"(at(b, col + group, 0)), "r"(at(b, col + group, 8)));
    }
    for (int j = 0; j < 4; j++) y[(row + j / 2 * 8) * n + col + pair + j % 2] = sums[j];
}
