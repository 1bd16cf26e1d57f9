// kspec: op=matmul args=a,b,y,m,n,k grid=min(2*sms,cdiv(m,32)*cdiv(n,32)) block=256 dtypes=float32
struct Stage {
  float a[32][9];
  float b[8][32];
};

__global__ void __launch_bounds__(256) gemm_resident(const float* __restrict__ A, const float* __restrict__ B, float* __restrict__ C, int M, int N, int K) {
  __shared__ Stage stage[2];
  const int tid = threadIdx.x, lane = tid & 31, warp = tid >> 5;
  const long long tiles_n = (N + 31) / 32, tiles = tiles_n * ((M + 31) / 32);
  const int steps = (K + 7) / 8;

  for (long long tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    const long long row0 = tile / tiles_n * 32, col = tile % tiles_n * 32 + lane;
    auto fill = [&](int step) {
      Stage& s = stage[step & 1];
      const long long r = row0 + (tid >> 3), ka = step * 8 + (tid & 7), kb = step * 8 + warp;
      s.a[tid >> 3][tid & 7] = (r < M && ka < K) ? A[r * K + ka] : 0.f;
      s.b[warp][lane] = (kb < K && col < N) ? B[kb * N + col] : 0.f;
    };

    float acc[4] = {};
    fill(0);
    for (int step = 0; step < steps; ++step) {
      __syncthreads();
      if (step + 1 < steps) fill(step + 1);
      const Stage& s = stage[step & 1];
#pragma unroll
      for (int p = 0; p < 8; ++p)
#pragma unroll
        for (int i = 0; i < 4; ++i) acc[i] += s.a[warp * 4 + i][p] * s.b[p][lane];
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const long long r = row0 + warp * 4 + i;
      if (r < M && col < N) C[r * N + col] = acc[i];
    }
  }
}
