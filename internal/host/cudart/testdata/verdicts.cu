// Scenarios whose verdicts TestVerdicts knows. It is built with a default stream for each thread.
#include <cooperative_groups.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <signal.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <thread>
#include <vector>

static __managed__ int unused;
namespace {
__device__ int total;
}

__global__ void fill(int* p, int value) { p[threadIdx.x] = value; }
__global__ void sum(const int* p) { atomicAdd(&total, p[threadIdx.x]); }
__global__ void greet() { printf("kernel\n"); }

struct Large {
  int values[2000];
};
__global__ void pick(char first, Large large, int* out) { *out = first + large.values[1999]; }

template <class T = int>
T* allocate(int count = 32) {
  T* p;
  cudaMalloc(&p, count * sizeof(T));
  return p;
}

void printTotal() {
  int value;
  cudaMemcpyFromSymbol(&value, total, sizeof value);
  printf("%d\n", value);
}

void threads() {
  std::vector<std::thread> all;
  for (int i = 1; i <= 8; i++) {
    all.emplace_back([i] {
      if (i % 2) cudaSetDevice(99);
      for (int round = 0; round < 10; round++) {
        int* p = allocate();
        fill<<<1, 32>>>(p, i);
        sum<<<1, 32>>>(p);
      }
      cudaStreamSynchronize(0);
      if (cudaGetLastError() != (i % 2 ? cudaErrorInvalidDevice : cudaSuccess)) puts("another thread's error");
    });
  }
  for (auto& thread : all) thread.join();
  printTotal();
}

void defaultStreams() {
  int* p = allocate();
  std::thread([p] { fill<<<1, 32>>>(p, 1); }).join();
  sum<<<1, 32>>>(p);
}

void branches() {
  int *p = allocate(), value = 1;
  void* arguments[] = {&p, &value};
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaGraphNode_t root, node;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddEmptyNode(&root, graph, nullptr, 0);
  for (void* kernel : {(void*)fill, (void*)sum}) {
    cudaKernelNodeParams launch = {kernel, 1, 32, 0, arguments};
    cudaGraphAddKernelNode(&node, graph, &root, 1, &launch);
  }
  cudaGraphInstantiate(&exec, graph, 0);
  cudaGraphLaunch(exec, 0);
}

void arguments() {
  static Large large;
  large.values[1999] = 40;
  int* p;
  cudaGetSymbolAddress((void**)&p, total);
  pick<<<1, 1>>>((greet<<<1, 1>>>(), 2), large, p);
  puts("host");
  printTotal();
}

void hostReadsDevice() {
  int* p = allocate();
  fill<<<1, 32>>>(p, 1);
  printf("%d\n", *p);
}

void hostReadsEarly() {
  int* p;
  cudaMallocManaged(&p, 32 * sizeof *p);
  signal(SIGSEGV, [](int) { _exit(9); });
  fill<<<1, 32>>>(p, 5);
  printf("%d\n", *p);
}

void ownHandler() {
  signal(SIGSEGV, [](int) { _exit(0); });
  fill<<<1, 32>>>(allocate(), 1);
  *(volatile int*)nullptr = 1;
}

void noOptIn() { fill<<<1, 32, 50000>>>(allocate(), 1); }

void destroyedStream() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaStreamDestroy(stream);
  fill<<<1, 32, 0, stream>>>(allocate(), 1);
}

void array() {
  fill<<<1, 32>>>(allocate(), 1);
  puts("before");
  cudaArray_t array;
  cudaMallocArray(&array, nullptr, 1);
  puts("after");
}

void hostPointer() {
  int own[32];
  fill<<<1, 32>>>(own, 1);
}

__global__ void meet() { cooperative_groups::this_grid().sync(); }
void notCooperative() { meet<<<2, 32>>>(); }

__global__ void waitAndSum(const int* p) {
  cudaGridDependencySynchronize();
  atomicAdd(&total, p[threadIdx.x]);
}

__global__ void waitTooLate(const int* p) {
  const int early = *(const volatile int*)&p[threadIdx.x];
  cudaGridDependencySynchronize();
  atomicAdd(&total, early);
}

// The threads that do not wait themselves follow the one that does, and before that they read only what is not being written.
__device__ int weights[32];
__global__ void oneWaits(const int* p) {
  const int weight = *(const volatile int*)&weights[threadIdx.x];
  if (threadIdx.x == 0) cudaGridDependencySynchronize();
  __syncthreads();
  atomicAdd(&total, weight * p[threadIdx.x]);
}

void launchDependent(void (*kernel)(const int*), int* p = allocate()) {
  cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t configuration = {1, 32, 0, cudaStreamPerThread, &early, 1};
  fill<<<1, 32>>>(p, 1);
  cudaLaunchKernelEx(&configuration, kernel, p);
}

void dependentWaits() { launchDependent(waitAndSum); }
void dependentWaitsTooLate() { launchDependent(waitTooLate); }
void dependentWaitsOnce() { launchDependent(oneWaits); }
void dependentRushes() { launchDependent(sum); }

void launchDependentInGraph(void (*kernel)(const int*)) {
  int* p = allocate();
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal);
  launchDependent(kernel, p);
  cudaStreamEndCapture(0, &graph);
  cudaGraphInstantiate(&exec, graph);
  cudaGraphLaunch(exec, 0);
  cudaGraphLaunch(exec, 0);
}

void dependentWaitsInGraph() { launchDependentInGraph(waitAndSum); }
void dependentRushesInGraph() { launchDependentInGraph(sum); }

void useGraphMemory(bool isLate) {
  int* p;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&p, 32 * sizeof *p, 0);
  fill<<<1, 32>>>(p, 1);
  if (!isLate) sum<<<1, 32>>>(p);
  cudaFreeAsync(p, 0);
  if (isLate) sum<<<1, 32>>>(p);
  cudaStreamEndCapture(0, &graph);
  cudaGraphInstantiate(&exec, graph, 0);
  for (int i = 0; i < 4; i++) cudaGraphLaunch(exec, 0);
  printTotal();
}

void graphMemory() { useGraphMemory(false); }
void graphMemoryFreed() { useGraphMemory(true); }

void graphFootprint() {
  int* p;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&p, 128, 0);
  fill<<<1, 32>>>(p, 1);
  cudaStreamEndCapture(0, &graph);
  cudaGraphInstantiate(&exec, graph, 0);
  for (int isFreed = 0; isFreed < 2; isFreed++) {
    size_t size;
    isFreed ? cudaFree(p) : cudaGraphLaunch(exec, 0);
    cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &size);
    printf("%zu\n", size);
  }
}

__global__ void create(int** out) { *out = new int; }
void heap() { create<<<1, 1>>>(allocate<int*>()); }

void multiply(int k, float beta) {
  float *a = allocate<float>(), *c = allocate<float>(), one = 1, host[16];
  fill<<<1, 32>>>((int*)a, 0);
  cublasHandle_t handle;
  cublasCreate(&handle);
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, 4, 4, k, &one, a, 4, a, 4, &beta, c, 4);
  cudaMemcpy(host, c, sizeof host, cudaMemcpyDeviceToHost);
}

void product() { multiply(8, 0); }
void productOverruns() { multiply(9, 0); }
void productAddsGarbage() { multiply(8, 1); }

void words() {
  int* p = allocate();
  cuMemsetD32Async((CUdeviceptr)p, 7, 31, 0);
  cuMemsetD16((CUdeviceptr)(p + 31), 1, 2);
  sum<<<1, 32>>>(p);
  printTotal();
}

void wordsOverrun() { cuMemsetD16((CUdeviceptr)allocate(), 1, 65); }

int main(int, char** argv) {
#define SCENARIO(name) \
  if (!strcmp(argv[1], #name)) name();
  SCENARIO(threads) SCENARIO(defaultStreams) SCENARIO(branches) SCENARIO(arguments) SCENARIO(hostReadsDevice)
  SCENARIO(hostReadsEarly) SCENARIO(ownHandler) SCENARIO(noOptIn) SCENARIO(destroyedStream) SCENARIO(array)
  SCENARIO(product) SCENARIO(productOverruns) SCENARIO(productAddsGarbage) SCENARIO(hostPointer)
  SCENARIO(notCooperative) SCENARIO(dependentWaits) SCENARIO(dependentRushes)
  SCENARIO(dependentWaitsTooLate) SCENARIO(dependentWaitsOnce) SCENARIO(dependentWaitsInGraph) SCENARIO(dependentRushesInGraph)
  SCENARIO(graphMemory)
  SCENARIO(graphMemoryFreed) SCENARIO(graphFootprint) SCENARIO(heap)
  SCENARIO(words) SCENARIO(wordsOverrun)
}
