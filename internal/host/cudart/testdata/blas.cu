// Calls cuBLAS on small whole numbers, whose products are exact. blas.txt is what a GPU printed.
#include <cublas_v2.h>
#include <cuda_bf16.h>

#include <cstdint>
#include <cstdio>
#include <vector>

const int m = 8, n = 4, k = 12, ld = 16, stride = ld * ld, batch = 2, count = stride * batch;
const cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T;
const cublasGemmAlgo_t algo = CUBLAS_GEMM_DEFAULT;

template <class E>
E* upload(const std::vector<E>& values) {
  E* p;
  cudaMalloc(&p, values.size() * sizeof(E));
  cudaMemcpy(p, values.data(), values.size() * sizeof(E), cudaMemcpyHostToDevice);
  return p;
}

template <class E>
E* matrix(uint32_t state) {
  std::vector<E> values(count);
  for (E& x : values) x = E(float(int((state = state * 1664525u + 1013904223u) >> 16) % 5 - 2));
  return upload(values);
}

template <class E>
void show(const char* call, cublasStatus_t status, const E* c) {
  std::vector<E> values(count);
  cudaMemcpy(values.data(), c, count * sizeof(E), cudaMemcpyDeviceToHost);
  double sum = 0;
  for (int i = 0; i < count; i++) sum += float(values[i]) * (i * i % 101 + 1);
  printf("%s: %s, %.0f\n", call, cublasGetStatusName(status), sum);
}

// SHOW gives the call fresh matrices a, b and c, and prints a weighted sum of c.
#define SHOW(In, Out, ...)                          \
  {                                                 \
    In *a = matrix<In>(1), *b = matrix<In>(2);      \
    Out* c = matrix<Out>(3);                        \
    show(#__VA_ARGS__, (a, b, __VA_ARGS__), c);     \
  }

template <class E>
E** pointers(E* first) {
  return upload(std::vector<E*>{first + stride, first});
}

int main() {
  cublasHandle_t h;
  cublasCreate(&h);
  float two = 2, three = 3, zero = 0;
  double twoD = 2, threeD = 3;
  __half twoH = 2.f, threeH = 3.f;
  int twoI = 2, threeI = 3;
  const cudaDataType f16 = CUDA_R_16F, bf16 = CUDA_R_16BF, f32 = CUDA_R_32F, i8 = CUDA_R_8I, i32 = CUDA_R_32I;
  const cublasComputeType_t in16 = CUBLAS_COMPUTE_16F, in32 = CUBLAS_COMPUTE_32F, inInt = CUBLAS_COMPUTE_32I;
  using brain = __nv_bfloat16;

  for (auto opA : {N, T})
    for (auto opB : {N, T}) SHOW(float, float, cublasSgemm(h, opA, opB, m, n, k, &two, a, ld, b, ld, &three, c, ld));
  SHOW(float, float, cublasSgemm(h, N, N, m, n, k, &two, a, m, b, k, &zero, c, m));
  SHOW(float, float, cublasSgemm(h, N, N, m, n, 0, &two, a, ld, b, ld, &three, c, ld));
  SHOW(float, float, cublasSgemm(h, N, N, 0, n, k, &two, a, ld, b, ld, &three, c, ld));
  SHOW(float, float, cublasSgemm(h, N, N, -1, n, k, &two, a, ld, b, ld, &three, c, ld));
  SHOW(float, float, cublasSgemm(h, N, N, m, n, k, &two, a, m - 1, b, ld, &three, c, ld));
  SHOW(float, float, cublasSgemm(h, T, N, m, n, k, &two, a, m, b, ld, &three, c, ld));
  SHOW(float, float, cublasSgemm(h, N, N, m, n, k, &two, a, ld, b, ld, &three, c, m - 1));
  SHOW(float, float, cublasSgemm(nullptr, N, N, m, n, k, &two, a, ld, b, ld, &three, c, ld));
  SHOW(double, double, cublasDgemm(h, N, T, m, n, k, &twoD, a, ld, b, ld, &threeD, c, ld));
  SHOW(__half, __half, cublasHgemm(h, T, N, m, n, k, &twoH, a, ld, b, ld, &threeH, c, ld));
  SHOW(__half, float, cublasSgemmEx(h, T, N, m, n, k, &two, a, f16, ld, b, f16, ld, &three, c, f32, ld));
  SHOW(__half, __half, cublasGemmEx(h, N, N, m, n, k, &twoH, a, f16, ld, b, f16, ld, &threeH, c, f16, ld, in16, algo));
  SHOW(__half, float, cublasGemmEx(h, N, N, m, n, k, &two, a, f16, ld, b, f16, ld, &three, c, f32, ld, in32, algo));
  SHOW(brain, brain, cublasGemmEx(h, N, T, m, n, k, &two, a, bf16, ld, b, bf16, ld, &three, c, bf16, ld, in32, algo));
  SHOW(int8_t, int, cublasGemmEx(h, T, N, m, n, k, &twoI, a, i8, ld, b, i8, ld, &threeI, c, i32, ld, inInt, algo));
  SHOW(float, __half, cublasGemmEx(h, N, N, m, n, k, &two, a, f32, ld, b, f32, ld, &three, c, f16, ld, in32, algo));
  SHOW(__half, float, cublasGemmEx(h, N, N, m, n, k, &two, a, f16, ld, b, bf16, ld, &three, c, f32, ld, in32, algo));
  SHOW(float, float,
       cublasSgemmStridedBatched(h, N, T, m, n, k, &two, a, ld, stride, b, ld, 0, &three, c, ld, stride, batch));
  SHOW(__half, float,
       cublasGemmStridedBatchedEx(h, T, N, m, n, k, &two, a, f16, ld, stride, b, f16, ld, stride, &three, c, f32, ld,
                                  stride, batch, in32, algo));
  SHOW(double, double,
       cublasDgemmBatched(h, N, N, m, n, k, &twoD, pointers(a), ld, pointers(b), ld, &threeD, pointers(c), ld, batch));
  SHOW(__half, float,
       cublasGemmBatchedEx(h, N, N, m, n, k, &two, (void**)pointers(a), f16, ld, (void**)pointers(b), f16, ld, &three,
                           (void**)pointers(c), f32, ld, batch, in32, algo));
  SHOW(float, float, cublasSgemv(h, N, m, k, &two, a, ld, b, 1, &three, c, 1));
  SHOW(double, double, cublasDgemv(h, T, m, k, &twoD, a, ld, b, 2, &threeD, c, 3));

  float values[] = {1, 2, 3, 4, 5, 6, 7, 8}, back[8] = {};
  SHOW(float, float, cublasSetVector(4, sizeof(float), values, 2, c, 3));
  SHOW(float, float, cublasSetMatrix(3, 2, sizeof(float), values, 4, c, ld));
  cublasGetMatrix(2, 2, sizeof(float), upload(std::vector<float>(values, values + 8)), 3, back, 2);
  cublasGetVector(2, sizeof(float), upload(std::vector<float>(values, values + 8)), 7, back + 4, 2);
  for (float value : back) printf("%g ", value);
  printf("\n");

  cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);
  float* scalars = upload(std::vector<float>{2, 3});
  SHOW(float, float, cublasSgemm(h, N, N, m, n, k, scalars, a, ld, b, ld, scalars + 1, c, ld));
  for (int status : {0, 1, 3, 7, 8, 11, 13, 14, 15, 16})
    printf("%d %s %s\n", status, cublasGetStatusName(cublasStatus_t(status)), cublasGetStatusString(cublasStatus_t(status)));
  return cublasDestroy(h);
}
