// kspec: op=attention args=q,k,v,lengths,y,lse,heads,kv_heads,queries,dim,keys,scale,causal,window
//   grid=cdiv(batch*heads*queries*dim,64) block=64 where=batch==2
// One thread for each element, with online softmax.
extern "C" __global__ void attention(const T* q, const T* k, const T* v, const int* lengths, T* y, float* lse, int heads,
                                     int kv_heads, int queries, int dim, int keys, float scale, int causal, int window) {
    const long long at = blockIdx.x * 64LL + threadIdx.x, row = at / dim;
    const int d = at % dim, i = row % queries, h = row / queries % heads, b = row / queries / heads;
    if (b >= 2) return;
    const long long first = (1LL * b * kv_heads + h / (heads / kv_heads)) * keys;
    const int n = lengths[b], own = i + n - queries;
    float top = -INFINITY, sum = 0, out = 0;
    for (int j = window ? max(own - window + 1, 0) : 0; j < (causal ? own + 1 : n); j++) {
        float score = 0;
        for (int e = 0; e < dim; e++) score += float(q[row * dim + e]) * scale * float(k[(first + j) * dim + e]);
        const float next = fmaxf(top, score), shrink = expf(top - next), weight = expf(score - next);
        top = next;
        sum = sum * shrink + weight;
        out = out * shrink + weight * float(v[(first + j) * dim + d]);
    }
    y[at] = T(out / sum);
    if (d == 0) lse[row] = top + logf(sum);
}
