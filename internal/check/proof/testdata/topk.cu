// kspec: op=topk args=x,index,cols,k grid=rows block=64
extern "C" __global__ void topk(const T* x, int* index, int cols, int k) {
    x += 1LL * blockIdx.x * cols, index += 1LL * blockIdx.x * k;
    for (int c = threadIdx.x; c < cols; c += 64) {
        int place = 0;
        for (int o = 0; o < cols; o++) place += float(x[o]) > float(x[c]) || (float(x[o]) == float(x[c]) && o > c);
        if (place < k) index[place] = c;
    }
}
