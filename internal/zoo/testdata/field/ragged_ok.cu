// kspec: args=x,starts,y grid=batch block=32 dtypes=float32 where=batch<=64&&tokens<=4096
//   cuts[batch+1]:int32<=tokens:sorted x[tokens] starts[batch+1]:int32
//   starts[b] := b==0 ? 0 : b==batch ? tokens : cuts[b]
//   y[batch] outputs=y
__global__ void sequence_sums(const float* x, const int* starts, float* y) {
    const int start = starts[blockIdx.x], end = starts[blockIdx.x + 1];
    float sum = 0.0f;
    for (int i = start + threadIdx.x; i < end; i += 32) sum += x[i];
    for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
    if (threadIdx.x == 0) y[blockIdx.x] = sum;
}
