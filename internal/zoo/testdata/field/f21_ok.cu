// kspec: op=topk args=x,index,cols,k grid=rows block=256 dtypes=float32 where=k<=4&&rows==1&&cols<=1200
//
// index[rows, k] has the columns of the k largest values, the largest first.

constexpr int ROOM = 1024;

__device__ inline unsigned ordered(float v) {
    const unsigned u = __float_as_uint(v);
    return u >> 31 ? ~u : u | 0x80000000u;
}

__device__ inline bool ahead(const float* x, int i, int j) { return ordered(x[i]) > ordered(x[j]) || (ordered(x[i]) == ordered(x[j]) && i < j); }

extern "C" __global__ void topk_radix(const float* x, int* index, int cols, int k) {
    __shared__ int counts[256], kept[ROOM], found, cut;
    const int t = threadIdx.x;
    x += (size_t)blockIdx.x * cols;
    index += (size_t)blockIdx.x * k;
    counts[t] = 0;
    __syncthreads();
    for (int c = t; c < cols; c += 256) atomicAdd(&counts[ordered(x[c]) >> 24], 1);
    __syncthreads();
    if (t == 0) {
        int bin = 255;
        for (int seen = counts[255]; seen < k; seen += counts[bin]) --bin;
        cut = bin;
        found = 0;
    }
    __syncthreads();
    for (int c = t; c < cols; c += 256) {
        if ((int)(ordered(x[c]) >> 24) < cut) continue;
        const int slot = atomicAdd(&found, 1);
        if (slot < ROOM) kept[slot] = c;
    }
    __syncthreads();
    if (found > ROOM) {
        for (int c = t; c < cols; c += 256) {
            int rank = 0;
            for (int o = 0; o < cols && rank < k; ++o) rank += ahead(x, o, c);
            if (rank < k) index[rank] = c;
        }
        return;
    }
    const int count = min(found, ROOM);
    for (int i = t; i < count; i += 256) {
        int rank = 0;
        for (int o = 0; o < count; ++o) rank += ahead(x, kept[o], kept[i]);
        if (rank < k) index[rank] = kept[i];
    }
}
