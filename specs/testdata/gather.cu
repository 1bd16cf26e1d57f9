// kspec: args=table,index,y,cols grid=rows block=32 where=cols<=4096
extern "C" __global__ void gather(const T* table, const long long* index, T* y, int cols) {
    for (int c = threadIdx.x; c < cols; c += blockDim.x) {
        y[(long long)blockIdx.x * cols + c] = table[index[blockIdx.x] * cols + c];
    }
}
