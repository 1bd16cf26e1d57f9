// kspec: op=matmul args=a,b,y,m,n,k grid=[n/64,m/64] block=64 dtypes=float32 where=m%64==0&&n%64==0&&k%8==0&&m<=256&&n<=256&&k<=16
__global__ void mm(const float* a, const float* b, float* y, int m, int n, int k) {
  int col = blockIdx.x * 64 + threadIdx.x;
  for (int i = 0; i < 63; i++) {  // The fault: the last row of each tile is never written.
    int row = blockIdx.y * 64 + i;
    float s = 0;
    for (int j = 0; j < k; j++) s += a[row * k + j] * b[j * n + col];
    y[row * n + col] = s;
  }
}
