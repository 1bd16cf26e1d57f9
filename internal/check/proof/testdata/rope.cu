// kspec: op=rope args=x,cos,sin,heads,dim,interleaved inplace=x grid=tokens block=64
extern "C" __global__ void rope(T* x, const T* cosines, const T* sines, int heads, int dim, int interleaved) {
    const long long t = blockIdx.x, pairs = dim / 2;
    for (long long i = threadIdx.x; i < heads * pairs; i += 64) {
        const long long p = i % pairs;
        T *first = x + (t * heads + i / pairs) * dim + (interleaved ? 2 * p : p), *second = first + (interleaved ? 1 : pairs);
        const float c = cosines[t * pairs + p], s = sines[t * pairs + p], u = *first, v = *second;
        *first = T(u * c - v * s);
        *second = T(v * c + u * s);
    }
}
