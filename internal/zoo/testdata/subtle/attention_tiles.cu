// kspec: op=attention args=q,k,v,y,queries,scale,causal grid=batch*heads*queries/128 block=128 dtypes=float32
//   where=dim==64&&queries==keys&&queries%128==0&&kv_heads==heads
#include "attention.cuh"

__global__ void attention(const float* q, const float* k, const float* v, float* y, int length, float scale, int causal) {
    const int query = blockIdx.x % (length / 128) * 128 + threadIdx.x;
    attend(q, k, v, y, length, scale, causal ? query + 1 : length);
}
