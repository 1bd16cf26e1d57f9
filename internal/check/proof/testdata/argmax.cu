// kspec: op=argmax args=x,index,values,rows,cols grid=cdiv(rows,32) block=32
extern "C" __global__ void argmax(const T* x, int* index, T* values, int rows, int cols) {
    const long long r = blockIdx.x * 32LL + threadIdx.x;
    if (r >= rows) return;
    x += r * cols;
    int best = 0;
    for (int c = 1; c < cols; c++) best = float(x[c]) >= float(x[best]) ? c : best;
    index[r] = best, values[r] = x[best];
}
