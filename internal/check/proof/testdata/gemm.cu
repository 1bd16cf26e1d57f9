// kspec: op=matmul_nt args=a,b,c,m,n,k,alpha,beta inplace=c grid=cdiv(m*n,64) block=64
extern "C" __global__ void gemm(const T* a, const T* b, T* c, int m, int n, int k, float alpha, float beta) {
    const long long i = blockIdx.x * 64LL + threadIdx.x, row = i / n, col = i % n;
    if (row >= m) return;
    float sum = 0;
    for (int j = 0; j < k; j++) sum += float(a[row * k + j]) * float(b[col * k + j]);
    c[i] = T(alpha * sum + beta * float(c[i]));
}
