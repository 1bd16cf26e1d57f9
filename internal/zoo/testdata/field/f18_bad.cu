// kspec: args=q,k,cosines,sines,q.stride0,k.stride0,q_heads,k_heads,dim grid=tokens block=64 dtypes=float32
//   where=dim%2==0&&dim<=128&&tokens<=16&&q_heads<=8&&k_heads<=8
//   q[tokens,q_heads,dim] k[tokens,k_heads,dim] cosines[tokens,dim/2] sines[tokens,dim/2]
//   q[t,h,d] = q[t,h,d]*cosines[t,d%(dim/2)] + (d<dim/2 ? -1 : 1)*q[t,h,(d+dim/2)%dim]*sines[t,d%(dim/2)]
//   k[t,h,d] = k[t,h,d]*cosines[t,d%(dim/2)] + (d<dim/2 ? -1 : 1)*k[t,h,(d+dim/2)%dim]*sines[t,d%(dim/2)]

extern "C" __global__ void rope_qk(float* q, float* k, const float* cosines, const float* sines, long long q_step, long long k_step,
                                   int q_heads, int k_heads, int dim) {
    const long long token = blockIdx.x;
    const int half = dim / 2;
    for (int i = threadIdx.x; i < q_heads * half; i += 64) {
        const int j = i % half, at = i / half * dim + j;
        const float c = cosines[token * half + j], s = sines[token * half + j];
        float *lo = q + token * q_step + at, *hi = q + token * q_step + at + half;
        const float u = *lo, v = *hi;
        *lo = u * c - v * s;
        *hi = u * s + v * c;
    }
    for (int i = threadIdx.x; i < k_heads * half; i += 64) {
        const int j = i % half, at = i / half * dim + j;
        const float c = cosines[token * half + j], s = sines[token * half + j];
        float *lo = k + token * k_step + at, *hi = k + token * q_step + at + half;
        const float u = *lo, v = *hi;
        *lo = u * c - v * s;
        *hi = u * s + v * c;
    }
}
