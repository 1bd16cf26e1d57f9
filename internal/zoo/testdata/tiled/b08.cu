// kspec: op=rmsnorm args=x,x.stride0,weight,rows,cols,eps inplace=x grid=min(rows,4*sms) block=128 dtypes=float32
extern "C" __global__ void rmsnorm_inplace(float* data, long long pitch, const float* __restrict__ w, int rows, int cols, float eps)
{
    __shared__ float partial[2][4];
    int phase = 0;
    for (long long r = blockIdx.x; r < rows; r += gridDim.x, phase ^= 1) {
        float* p = data + r * pitch;
        float ss = 0.0f;
        for (int c = threadIdx.x; c < cols; c += 128)
            ss = fmaf(p[c], p[c], ss);
        for (int s = 16; s; s >>= 1)
            ss += __shfl_down_sync(0xFFFFFFFF, ss, s);
        if (!(threadIdx.x & 31))
            partial[phase][threadIdx.x >> 5] = ss;
        __syncthreads();

        const float* q = partial[phase];
        const float inv = rsqrtf((q[0] + q[1] + q[2] + q[3]) / (float)cols + eps);
        for (int c = threadIdx.x; c < cols; c += 128)
            p[c] = w[c] * (p[c] * inv);
    }
}
