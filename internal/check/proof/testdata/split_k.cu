// Four blocks share each sum, and add their parts to c atomically.
// kspec: op=matmul args=a,b,c:float32,m,n,k inplace=c grid=[cdiv(m*n,64),4] block=64
extern "C" __global__ void split_k(const T* a, const T* b, float* c, int m, int n, int k) {
    const long long i = blockIdx.x * 64LL + threadIdx.x, row = i / n, col = i % n;
    if (row >= m) return;
    float sum = 0;
    for (long long j = blockIdx.y; j < k; j += 4) sum += float(a[row * k + j]) * float(b[j * n + col]);
    atomicAdd(c + i, sum);
}
