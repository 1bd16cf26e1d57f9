// kspec: op=cross_entropy args=x,target,loss,rows,cols,scale grid=cdiv(rows,32) block=32
extern "C" __global__ void cross_entropy(const T* x, const int* target, float* loss, int rows, int cols, float scale) {
    const long long r = blockIdx.x * 32LL + threadIdx.x;
    if (r >= rows) return;
    x += r * cols;
    float top = -3e38f, sum = 0;
    for (int c = 0; c < cols; c++) {
        const float z = scale * float(x[c]), next = fmaxf(top, z);
        sum = sum * expf(top - next) + expf(z - next);
        top = next;
    }
    loss[r] = top + logf(sum) - scale * float(x[target[r]]);
}
