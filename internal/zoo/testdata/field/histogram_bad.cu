// kspec: args=bin,counts,n grid=cdiv(n,64) block=64 dtypes=int32 where=n<=10000&&bins<=1000
//   bin[n]:int32<bins counts[bins] inplace=counts
__global__ void histogram(const int* bin, int* counts, int n) {
    const int i = blockIdx.x * 64 + threadIdx.x;
    if (i < n) counts[bin[i]] += 1;
}
