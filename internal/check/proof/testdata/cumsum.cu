// kspec: op=cumsum args=x,y,cols,exclusive grid=rows block=32
extern "C" __global__ void cumsum(const T* x, T* y, int cols, int exclusive) {
    const long long start = 1LL * blockIdx.x * cols;
    float carry = 0;
    for (long long c = threadIdx.x; c - threadIdx.x < cols; c += 32) {
        const float own = c < cols ? float(x[start + c]) : 0.0f;
        float sum = own;
        for (int d = 1; d < 32; d *= 2) {
            const float left = __shfl_up_sync(~0u, sum, d);
            if (threadIdx.x >= d) sum += left;
        }
        sum += carry;
        if (c < cols) y[start + c] = T(exclusive ? sum - own : sum);
        carry = __shfl_sync(~0u, sum, 31);
    }
}
