// kspec: op=batched_matmul args=a,b,c,m,n,k,alpha,beta inplace=c grid=[cdiv(m*n,64),batch] block=64 where=batch<65536
extern "C" __global__ void batched_matmul(const T* a, const T* b, T* c, int m, int n, int k, float alpha, float beta) {
    const long long p = blockIdx.y, at = blockIdx.x * 64LL + threadIdx.x, i = at / n, j = at % n;
    if (i >= m) return;
    float sum = 0;
    for (int l = 0; l < k; l++) sum += float(a[(p * m + i) * k + l]) * float(b[(p * k + l) * n + j]);
    c += p * m * n + at;
    *c = T(alpha * sum + (beta ? beta * float(*c) : 0.0f));
}
