// kspec: args=key,slot,cache,dim grid=tokens block=64 dtypes=float16 where=tokens<=64&&slots<=256&&dim<=256
//   key[tokens,dim] slot[tokens]:-1<=int64<slots:distinct cache[slots,dim] inplace=cache
//
// A slot of -1 marks a token that is only padding.
__global__ void fill_cache(const T* key, const long long* slot, T* cache, int dim) {
    const long long to = slot[blockIdx.x];
    if (to < 0) return;
    for (int d = threadIdx.x; d < dim; d += 64) cache[to * dim + d] = key[blockIdx.x * dim + d];
}
