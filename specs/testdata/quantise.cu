// Symmetric int8 quantisation of each row, in two launches.
struct Matrix {
    const T* data;
    int rows, cols;
};

extern "C" __global__ void find_scales(Matrix x, float* scales) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= x.rows) return;
    float top = 0;
    for (int c = 0; c < x.cols; c++) top = fmaxf(top, fabsf(float(x.data[(long long)row * x.cols + c])));
    scales[row] = top / 127;
}

extern "C" __global__ void quantise(Matrix x, const float* scales, signed char* q) {
    const long long start = (long long)blockIdx.x * x.cols;
    for (int c = threadIdx.x; c < x.cols; c += blockDim.x) {
        q[start + c] = __float2int_rn(float(x.data[start + c]) / scales[blockIdx.x]);
    }
}
