// kspec: ref=model.py:attention outputs=o args=q,k,v,o,keys,dim,scale grid=queries block=dim scale=0.125
//   where=dim<=128&&queries<=4096&&keys<=4096
//   q[queries,dim]  k[keys,dim]  v[keys,dim]  o[queries,dim]
__global__ void attention(const T* q, const T* k, const T* v, T* o, int keys, int dim, float scale) {
    int query = blockIdx.x, column = threadIdx.x;
    float peak = -INFINITY, total = 0, sum = 0;
    for (int key = 0; key < keys; key++) {
        float score = 0;
        for (int d = 0; d < dim; d++) score += float(q[query * dim + d]) * float(k[key * dim + d]);
        float higher = fmaxf(peak, scale * score);
        float fade = __expf(peak - higher), weight = __expf(scale * score - higher);
        total = total * fade + weight;
        sum = sum * fade + weight * float(v[key * dim + column]);
        peak = higher;
    }
    o[query * dim + column] = sum / total;
}
