// kspec: ref="q = clamp(rint(x/scale[row]), -127, 127)" args=x,scale:float32,q:int8,rows,cols grid=rows block=64
extern "C" __global__ void quantise(const T* x, const float* scale, signed char* q, int rows, int cols) {
    const long long start = (long long)blockIdx.x * cols;
    for (int c = threadIdx.x; c < cols; c += blockDim.x) {
        q[start + c] = fminf(fmaxf(rintf(float(x[start + c]) / scale[blockIdx.x]), -127.0f), 127.0f);
    }
}
