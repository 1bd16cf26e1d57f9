// kspec: op=add args=a,b,y,n grid=cdiv(n,64) block=64
__global__ void add(const T* a, const T* b, T* y, int n) {
  y[0] = undeclared;
}
