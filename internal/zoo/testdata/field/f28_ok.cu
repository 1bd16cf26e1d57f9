// kspec: args=dy,x,weight,mean,rstd,dx,dweight,dbias,rows,cols grid=rows+cdiv(cols,128) block=128 dtypes=float32
//   where=rows<=64&&cols<=1024
//   dy[rows,cols] x[rows,cols] weight[cols]
//   mean[r] := sum(c, x[r,c])/cols
//   rstd[r] := rsqrt(sum(c, (x[r,c]-mean[r])*(x[r,c]-mean[r]))/cols + 1e-5)
//   norm[r,c] = (x[r,c]-mean[r])*rstd[r]
//   g[r,c] = dy[r,c]*weight[c]
//   plain[r] = sum(c, g[r,c])/cols
//   along[r] = sum(c, g[r,c]*norm[r,c])/cols
//   dx[r,c] += rstd[r]*(g[r,c] - plain[r] - norm[r,c]*along[r])
//   dweight[c] += sum(r, dy[r,c]*norm[r,c])
//   dbias[c] += sum(r, dy[r,c])

__device__ inline float block_sum(float v, float* part) {
    for (int d = 16; d; d >>= 1) v += __shfl_xor_sync(~0u, v, d);
    __syncthreads();
    if (threadIdx.x % 32 == 0) part[threadIdx.x / 32] = v;
    __syncthreads();
    float total = 0.0f;
    for (int w = 0; w < blockDim.x / 32; ++w) total += part[w];
    return total;
}

extern "C" __global__ void layernorm_backward(const float* dy, const float* x, const float* weight, const float* mean, const float* rstd,
                                              float* dx, float* dweight, float* dbias, int rows, int cols) {
    __shared__ float part[4];
    if (blockIdx.x >= rows) {
        const int c = (blockIdx.x - rows) * 128 + threadIdx.x;
        if (c >= cols) return;
        float gw = 0.0f, gb = 0.0f;
        for (size_t r = 0; r < rows; ++r) {
            gw += dy[r * cols + c] * (x[r * cols + c] - mean[r]) * rstd[r];
            gb += dy[r * cols + c];
        }
        dweight[c] += gw;
        dbias[c] += gb;
        return;
    }
    const size_t row = (size_t)blockIdx.x * cols;
    const float mu = mean[blockIdx.x], r = rstd[blockIdx.x];
    float plain = 0.0f, along = 0.0f;
    for (int c = threadIdx.x; c < cols; c += 128) {
        const float g = dy[row + c] * weight[c];
        plain += g;
        along += g * (x[row + c] - mu) * r;
    }
    plain = block_sum(plain, part) / cols;
    along = block_sum(along, part) / cols;
    for (int c = threadIdx.x; c < cols; c += 128) dx[row + c] += r * (dy[row + c] * weight[c] - plain - (x[row + c] - mu) * r * along);
}
