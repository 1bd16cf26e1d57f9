// kspec: args=q,k,v,y,keys,scale grid=heads block=[32,4] dtypes=float32 scale=0.18 where=heads<=8&&keys<=512
//   q[heads,32] k[heads,keys,32] v[heads,keys,32]
//   s[h,j] = scale*sum(d, q[h,d]*k[h,j,d])
//   top[h] = max(j, s[h,j])
//   y[h,d] = sum(j, exp(s[h,j]-top[h])*v[h,j,d]) / sum(j, exp(s[h,j]-top[h]))
//
// Each warp takes every fourth key.

extern "C" __global__ void decode_attention(const float* q, const float* k, const float* v, float* y, int keys, float scale) {
    __shared__ float shifts[4], sums[4], outs[4][32];
    const int lane = threadIdx.x, split = threadIdx.y;
    const size_t head = blockIdx.x;
    const float mine = q[head * 32 + lane] * scale;
    float shift = -3e38f, sum = 0.0f, out = 0.0f;
    for (int j = split; j < keys; j += 4) {
        const size_t at = (head * keys + j) * 32 + lane;
        float score = mine * k[at];
        for (int d = 16; d; d >>= 1) score += __shfl_xor_sync(~0u, score, d);
        if (score > shift) {
            const float shrink = expf(shift - score);
            sum *= shrink, out *= shrink, shift = score;
        }
        const float w = expf(score - shift);
        sum += w;
        out += w * v[at];
    }
    if (lane == 0) shifts[split] = shift, sums[split] = sum;
    outs[split][lane] = out;
    __syncthreads();
    if (split) return;
    for (int s = 1; s < 4; ++s) shift = fmaxf(shift, shifts[s]);
    sum = out = 0.0f;
    for (int s = 0; s < 4; ++s) {
        const float w = expf(shifts[s] - shift);
        sum += w * sums[s];
        out += w * outs[s][lane];
    }
    y[head * 32 + lane] = out / sum;
}
