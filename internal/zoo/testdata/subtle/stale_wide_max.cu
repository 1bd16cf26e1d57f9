// kspec: op=softmax args=x,y,rows,cols grid=min(rows,264) block=32 where=cols<=65536 dtypes=float32
#include "reduce.cuh"

extern "C" __global__ void softmax(const T* in, T* out, int rows, int cols) {
    float m = LOWEST;
    for (size_t row = blockIdx.x; row < rows; row += gridDim.x) {
        const T* x = in + row * cols;
        T* y = out + row * cols;
        if (cols <= 2048) {
            row_softmax(x, y, cols, cols);
            continue;
        }
        for (int c = threadIdx.x; c < cols; c += 32) m = fmaxf(m, (float)x[c]);
        m = warp_max(m);
        float s = 0.0f;
        for (int c = threadIdx.x; c < cols; c += 32) s += expf((float)x[c] - m);
        s = warp_sum(s);
        for (int c = threadIdx.x; c < cols; c += 32) y[c] = (T)(expf((float)x[c] - m) / s);
    }
}
