// kspec: ref="silu(x[:cols])*x[cols:]" args=y,x,rows,cols grid=rows block=64
extern "C" __global__ void gated(T* y, const T* x, int rows, int cols) {
    x += 2LL * blockIdx.x * cols;
    for (int c = threadIdx.x; c < cols; c += blockDim.x) {
        const float gate = float(x[c]), up = float(x[cols + c]);
        y[(long long)blockIdx.x * cols + c] = T(float(T(gate / (1.0f + expf(-gate)))) * up);
    }
}
