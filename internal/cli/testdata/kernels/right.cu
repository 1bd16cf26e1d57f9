// kspec: op=add args=a,b,y,n grid=cdiv(n,64) block=64 dtypes=float32 where=n<=200
__global__ void add(const T* a, const T* b, T* y, int n) {
  int i = blockIdx.x * 64 + threadIdx.x;
  if (i < n) y[i] = a[i] + b[i];
}
