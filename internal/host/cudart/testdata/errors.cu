// Provokes the runtime's errors, and prints what each call returned. errors.txtar is what a GPU printed.
// The argument names a scenario. Each needs a process of its own, since some errors last.
#include <cuda.h>
#include <cuda_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <cstdint>
#include <cstdio>
#include <cstring>

// SHOW prints what a call returned and, if that differs, what cudaGetLastError then did.
#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
// KEEP leaves the last error alone.
#define KEEP(...) printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName(__VA_ARGS__))
#define LAUNCH(...) (__VA_ARGS__, printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName(cudaGetLastError())))
#define VALUE(...) printf("%s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))

void show(const char* call, cudaError_t error) {
  cudaError_t last = cudaGetLastError();
  printf("%s: %s", call, cudaGetErrorName(error));
  printf(last == error ? "\n" : ", then %s\n", cudaGetErrorName(last));
}

__device__ int variable[4] = {1, 2, 3, 4};
__constant__ int constant[4];
__managed__ int managed = 7;

__global__ void idle() {}
__global__ void __launch_bounds__(128) bounded() {}
__global__ void __cluster_dims__(2) paired() {}
__global__ void store(int* p, int value) { *p = value; }
__global__ void add(int* p, int value) { *p += value; }
__global__ void mix() { managed += variable[1] + constant[2]; }
__global__ void check(int value) { assert(value == 0); }
__global__ void trap() { __trap(); }
__global__ void tiled(int* p) {
  __shared__ int tile[1024];
  tile[threadIdx.x] = *p;
  __syncthreads();
  if (threadIdx.x == 0) *p = tile[blockDim.x - 1];
}

const auto toDevice = cudaMemcpyHostToDevice, toHost = cudaMemcpyDeviceToHost, inferred = cudaMemcpyDefault;
int host[1024], number, *d, *p, *pinned, *unified;
size_t size, pitch;
float ms;
cudaStream_t s, t;
cudaEvent_t e, f;
cudaGraph_t graph;
cudaGraphExec_t exec;

void prepare() {
  cudaMalloc(&d, 1024);
  cudaMemset(d, 0, 1024);
  cudaMallocHost(&pinned, 1024);
  cudaMallocManaged(&unified, 1024);
  cudaStreamCreate(&s);
  cudaStreamCreate(&t);
  cudaEventCreate(&e);
  cudaEventCreate(&f);
  cudaDeviceSynchronize();
}

int fetch(const int* from) {
  int value = -1;
  cudaMemcpy(&value, from, 4, toHost);
  return value;
}

void devices() {
  unsigned flags;
  cudaDeviceProp properties;
  SHOW(cudaGetDeviceCount(nullptr));
  SHOW(cudaSetDevice(99));
  SHOW(cudaSetDevice(-1));
  SHOW(cudaGetDeviceProperties(&properties, 99));
  SHOW(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 99));
  SHOW(cudaDeviceGetAttribute(&number, cudaDeviceAttr(9999), 0));
  SHOW(cudaDeviceCanAccessPeer(&number, 0, 0));
  VALUE(number);
  SHOW(cudaDeviceCanAccessPeer(&number, 0, 99));
  SHOW(cudaDeviceEnablePeerAccess(0, 0));
  SHOW(cudaGetDeviceFlags(&flags));
  VALUE(flags);
  SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  SHOW(cudaGetDeviceFlags(&flags));
  VALUE(flags);
  SHOW(cudaSetDeviceFlags(0x10000));
  for (int limit : {0, 1, 2, 4, 5}) {
    SHOW(cudaDeviceGetLimit(&size, cudaLimit(limit)));
    VALUE(size);
  }
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  SHOW(cudaDeviceGetLimit(&size, cudaLimitStackSize));
  VALUE(size);
  SHOW(cudaDeviceGetLimit(&size, cudaLimit(99)));
  SHOW(cudaDeviceGetStreamPriorityRange(&host[0], &host[1]));
  VALUE(host[0]);
  VALUE(host[1]);
  KEEP(cudaSetDevice(99));
  KEEP(cudaSetDevice(0));
  KEEP(cudaPeekAtLastError());
  KEEP(cudaDeviceSynchronize());
  KEEP(cudaFree(host));
  KEEP(cudaGetLastError());
  KEEP(cudaGetLastError());
  printf("%s, %s\n", cudaGetErrorName(cudaError_t(12345)), cudaGetErrorString(cudaError_t(12345)));
}

void describe(const char* what, const void* address) {
  cudaPointerAttributes a;
  cudaError_t error = cudaPointerGetAttributes(&a, address);
  printf("%s: %s, type %d, device %d, on the device %d, on the host %d\n", what, cudaGetErrorName(error), a.type,
         a.device, a.devicePointer != nullptr, a.hostPointer != nullptr);
}

void allocations() {
  unsigned flags;
  SHOW(cudaMalloc((void**)nullptr, 4));
  SHOW(cudaMalloc(&(p = d), 0));
  VALUE(p == nullptr);
  SHOW(cudaMalloc(&(p = d), 1ull << 50));
  VALUE(p == nullptr);
  SHOW(cudaMalloc(&p, size_t(-4)));
  SHOW(cudaMallocHost(&(p = d), 0));
  VALUE(p == nullptr);
  SHOW(cudaMallocManaged(&(p = d), 0));
  VALUE(p == nullptr);
  SHOW(cudaMallocManaged(&p, 4, 0));
  SHOW(cudaHostAlloc(&p, 4, 0x100));
  SHOW(cudaFree(nullptr));
  SHOW(cudaFreeHost(nullptr));
  SHOW(cudaFree(host));
  SHOW(cudaFree(d + 1));
  SHOW(cudaFree(pinned));
  SHOW(cudaFreeHost(d));
  SHOW(cudaFreeHost(host));
  SHOW(cudaMalloc(&p, 4));
  SHOW(cudaFree(p));
  SHOW(cudaFree(p));
  for (int width : {1, 512, 513}) {
    SHOW(cudaMallocPitch(&p, &pitch, width, 3));
    VALUE(pitch);
  }
  SHOW(cudaHostGetDevicePointer(&p, pinned + 1, 0));
  VALUE(p - pinned);
  SHOW(cudaHostGetDevicePointer(&p, host, 0));
  SHOW(cudaHostGetDevicePointer(&p, d, 0));
  SHOW(cudaHostGetFlags(&flags, pinned));
  VALUE(flags);
  SHOW(cudaHostGetFlags(&flags, host));
  describe("device", d + 1);
  describe("pinned", pinned);
  describe("managed", unified);
  describe("pageable", host);
  describe("null", nullptr);
  SHOW(cudaHostUnregister(host));
  SHOW(cudaHostRegister(host, 0, 0));
  SHOW(cudaHostRegister(host, sizeof host, 0));
  SHOW(cudaHostRegister(host, sizeof host, 0));
  describe("registered", host);
  SHOW(cudaHostGetDevicePointer(&p, host, 0));
  LAUNCH(store<<<1, 1>>>(p + 2, 5));
  SHOW(cudaDeviceSynchronize());
  VALUE(host[2]);
  SHOW(cudaHostUnregister(host));
  SHOW(cudaMallocAsync(&(p = d), 0, s));
  VALUE(p == nullptr);
  SHOW(cudaMallocAsync(&p, 16, s));
  SHOW(cudaFreeAsync(p, s));
  SHOW(cudaFreeAsync(nullptr, s));
  SHOW(cudaMallocAsync(&p, 16, s));
  SHOW(cudaStreamSynchronize(s));
  SHOW(cudaFree(p));
  SHOW(cudaMalloc(&p, 16));
  SHOW(cudaFreeAsync(p, s));
  SHOW(cudaMemPrefetchAsync(unified, 1024, {cudaMemLocationTypeDevice, 0}, 0, s));
  SHOW(cudaMemPrefetchAsync(d, 1024, {cudaMemLocationTypeDevice, 0}, 0, s));
  SHOW(cudaMemAdvise(unified, 1024, cudaMemAdviseSetReadMostly, {cudaMemLocationTypeDevice, 0}));
  SHOW(cudaMemAdvise(d, 1024, cudaMemAdviseSetReadMostly, {cudaMemLocationTypeDevice, 0}));
  SHOW(cudaStreamAttachMemAsync(s, unified));
  SHOW(cudaStreamAttachMemAsync(s, d));
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaDeviceReset());
  SHOW(cudaFree(d));
  SHOW(cudaMalloc(&d, 4));
}

void copies() {
  SHOW(cudaMemcpy(d, host, 1024, toDevice));
  SHOW(cudaMemcpy(d, host, 1025, toDevice));
  SHOW(cudaMemcpy(host, d + 1, 1024, toHost));
  SHOW(cudaMemcpy(pinned + 1, d, 1024, toHost));
  SHOW(cudaMemcpy(d, host, 4, cudaMemcpyKind(7)));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, toDevice));
  SHOW(cudaMemcpy(nullptr, host, 4, toDevice));
  SHOW(cudaMemcpy(d, nullptr, 4, toDevice));
  SHOW(cudaMemcpy(nullptr, d, 4, toHost));
  SHOW(cudaMemcpy(host, host + 8, 4, toDevice));
  SHOW(cudaMemcpy(host, host + 8, 4, toHost));
  SHOW(cudaMemcpy(host, host + 8, 4, cudaMemcpyHostToHost));
  SHOW(cudaMemcpy(host, d, 4, inferred));
  SHOW(cudaMemcpy(d, host, 4, toHost));
  SHOW(cudaMemcpy(host, d, 4, toDevice));
  SHOW(cudaMemcpy(d, host, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(d, d + 8, 4, toDevice));
  SHOW(cudaMemcpy(d, d + 8, 4, toHost));
  SHOW(cudaMemcpy(pinned, d, 4, toDevice));
  SHOW(cudaMemcpy(pinned, d, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(d, pinned, 4, toHost));
  SHOW(cudaMemcpy(unified, host, 4, toHost));
  SHOW(cudaMemcpy(unified, host, 4, cudaMemcpyHostToHost));
  SHOW(cudaMemcpyAsync(d, host, 1025, toDevice, s));
  SHOW(cudaMemset(d, 0, 1025));
  SHOW(cudaMemset(host, 0, 4));
  SHOW(cudaMemset(pinned, 0, 4));
  SHOW(cudaMemset(nullptr, 0, 0));
  SHOW(cudaMemset(d, 0x1234, 4));
  VALUE(fetch(d));
  for (int i = 0; i < 256; i++) host[i] = i;
  SHOW(cudaMemcpy2D(d, 64, host, 16, 8, 4, toDevice));
  VALUE(fetch(d + 49));
  SHOW(cudaMemcpy2D(d, 4, host, 16, 8, 4, toDevice));
  SHOW(cudaMemcpy2D(d, 64, host, 4, 8, 4, toDevice));
  SHOW(cudaMemcpy2D(d, 4, host, 4, 8, 1, toDevice));
  SHOW(cudaMemcpy2D(d, 64, host, 16, 8, 17, toDevice));
  SHOW(cudaMemcpy2D(d, 64, host, 16, 8, 0, toDevice));
  SHOW(cudaMemset2D(d, 64, 1, 4, 2));
  VALUE(fetch(d + 16));
  VALUE(fetch(d + 17));
  SHOW(cudaMemset2D(d, 4, 1, 8, 2));
  cudaPitchedPtr box;
  SHOW(cudaMalloc3D(&box, {16, 4, 3}));
  printf("pitch %zu, %zu by %zu\n", box.pitch, box.xsize, box.ysize);
  SHOW(cudaMemset3D(box, 2, {16, 4, 3}));
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = {host, 32, 32, 4}, copy.srcPos = {4, 1, 1}, copy.dstPtr = box, copy.dstPos = {8, 2, 1};
  copy.extent = {8, 2, 2}, copy.kind = toDevice;
  SHOW(cudaMemcpy3D(&copy));
  VALUE(fetch((int*)((char*)box.ptr + 11 * box.pitch) + 3));
  VALUE(fetch((int*)((char*)box.ptr + 11 * box.pitch) + 1));
  copy.extent = {8, 3, 2};
  SHOW(cudaMemcpy3D(&copy));
  copy.extent = {40, 1, 1};
  SHOW(cudaMemcpy3D(&copy));
  SHOW(cudaMemcpyPeer(d, 0, d + 49, 0, 4));
  VALUE(fetch(d));
}

void symbols() {
  int values[4] = {10, 20, 30, 40};
  SHOW(cudaMemcpyToSymbol(constant, values, 16));
  SHOW(cudaMemcpyToSymbol(constant, values, 16, 4));
  SHOW(cudaMemcpyToSymbol(constant, values, 16, 0, toHost));
  SHOW(cudaMemcpyToSymbol(host, values, 4));
  SHOW(cudaMemcpyToSymbol("constant", values, 4));
  SHOW(cudaMemcpyFromSymbol(&number, variable, 4, 8));
  VALUE(number);
  SHOW(cudaMemcpyFromSymbol(&number, variable, 4, 16));
  SHOW(cudaMemcpyFromSymbol(&number, variable, 4, 0, toDevice));
  SHOW(cudaGetSymbolSize(&size, variable));
  VALUE(size);
  SHOW(cudaGetSymbolAddress((void**)&p, host));
  SHOW(cudaGetSymbolAddress((void**)&p, variable));
  LAUNCH(store<<<1, 1>>>(p + 1, 100));
  SHOW(cudaDeviceSynchronize());
  managed++;
  LAUNCH(mix<<<1, 1>>>());
  SHOW(cudaDeviceSynchronize());
  VALUE(managed);
  SHOW(cudaMemcpyFromSymbol(&number, managed, 4));
  VALUE(number);
  SHOW(cudaFree(p));
}

cudaError_t clustered(void (*kernel)(), unsigned grid, unsigned cluster) {
  cudaLaunchAttribute attribute = {cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {cluster, 1, 1};
  cudaLaunchConfig_t config = {grid, 32, 0, nullptr, &attribute, 1};
  return cudaLaunchKernelEx(&config, kernel);
}

void launches() {
  LAUNCH(idle<<<0, 1>>>());
  LAUNCH(idle<<<1, 0>>>());
  LAUNCH(idle<<<1, 1025>>>());
  LAUNCH(idle<<<1, dim3(32, 33)>>>());
  LAUNCH(idle<<<1, dim3(1, 1, 65)>>>());
  LAUNCH(idle<<<dim3(1, 65536), 1>>>());
  LAUNCH(bounded<<<1, 129>>>());
  LAUNCH(idle<<<1, 1, 49152>>>());
  LAUNCH(idle<<<1, 1, 49153>>>());
  LAUNCH(tiled<<<1, 1, 45057>>>(d));
  SHOW(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 228353));
  SHOW(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 228352));
  LAUNCH(tiled<<<1, 1, 228352>>>(d));
  SHOW(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 100));
  LAUNCH(tiled<<<1, 1, 101>>>(d));
  SHOW(cudaFuncSetAttribute(tiled, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  SHOW(cudaFuncSetAttribute(tiled, cudaFuncAttribute(99), 1));
  SHOW(cudaLaunchKernel((void*)prepare, 1, 1, nullptr, 0, nullptr));
  SHOW(cudaLaunchKernel((void*)nullptr, 1, 1, nullptr, 0, nullptr));
  LAUNCH(paired<<<3, 1>>>());
  LAUNCH(paired<<<4, 1>>>());
  SHOW(clustered(idle, 4, 2));
  SHOW(clustered(idle, 3, 2));
  SHOW(clustered(paired, 4, 4));
  SHOW(clustered(idle, 16, 16));
  SHOW(cudaFuncSetAttribute(idle, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  SHOW(clustered(idle, 16, 16));
  SHOW(clustered(idle, 32, 32));
  int sms;
  cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
  SHOW(cudaLaunchCooperativeKernel(idle, 2 * sms, 1024, nullptr));
  SHOW(cudaLaunchCooperativeKernel(idle, 2 * sms + 1, 1024, nullptr));
  SHOW(cudaDeviceSynchronize());
}

void describe(const char* what, const cudaFuncAttributes& a) {
  printf("%s: shared %zu + %d, threads %d, PTX %d, binary %d, carveout %d, cluster %d: %d %d %d\n", what,
         a.sharedSizeBytes, a.maxDynamicSharedSizeBytes, a.maxThreadsPerBlock, a.ptxVersion, a.binaryVersion,
         a.preferredShmemCarveout, a.clusterDimMustBeSet, a.requiredClusterWidth, a.requiredClusterHeight,
         a.requiredClusterDepth);
}

void kernels() {
  cudaFuncAttributes a;
  SHOW(cudaFuncGetAttributes(&a, (void*)prepare));
  cudaFuncGetAttributes(&a, tiled), describe("tiled", a);
  cudaFuncGetAttributes(&a, bounded), describe("bounded", a);
  cudaFuncGetAttributes(&a, paired), describe("paired", a);
  for (int limit : {45056, 200000}) {
    cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, limit);
    for (int threads : {0, 1, 33, 96, 256, 700, 1024, 1025}) {
      printf("%d threads:", threads);
      for (int shared : {0, 2175, 2176, 2177, 2400, 20000, 45056, 45057, 111616, 111617, 200000, 200001, 300000}) {
        cudaError_t error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, tiled, threads, shared);
        printf(" %d", error ? -error : number);
      }
      printf("\n");
    }
  }
  cudaGetLastError();
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, bounded, 256, 0));
  VALUE(number);
  SHOW(cudaOccupancyMaxPotentialBlockSize(&host[0], &number, bounded));
  VALUE(number);
  for (int blocks : {1, 2, 8}) {
    SHOW(cudaOccupancyAvailableDynamicSMemPerBlock(&size, tiled, blocks, 128));
    VALUE(size);
  }
  cudaLaunchConfig_t config = {64, 32};
  SHOW(cudaOccupancyMaxPotentialClusterSize(&number, idle, &config));
  VALUE(number);
  SHOW(cudaOccupancyMaxActiveClusters(&number, idle, &config));
  SHOW(cudaOccupancyMaxActiveClusters(&number, paired, &config));
  VALUE(number > 0);
}

void count(void* counter) { ++*(int*)counter; }

void streams() {
  unsigned flags;
  cudaStream_t other;
  cudaEvent_t untimed;
  SHOW(cudaStreamCreateWithFlags(&other, 8));
  SHOW(cudaStreamCreateWithPriority(&other, cudaStreamNonBlocking, -100));
  SHOW(cudaStreamGetPriority(other, &number));
  VALUE(number);
  SHOW(cudaStreamGetFlags(other, &flags));
  VALUE(flags);
  SHOW(cudaStreamQuery(other));
  SHOW(cudaStreamDestroy(other));
  SHOW(cudaStreamDestroy(nullptr));
  SHOW(cudaStreamSynchronize(cudaStreamPerThread));
  SHOW(cudaEventCreateWithFlags(&untimed, 64));
  SHOW(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  SHOW(cudaEventQuery(e));
  SHOW(cudaEventSynchronize(e));
  SHOW(cudaStreamWaitEvent(s, e));
  SHOW(cudaEventElapsedTime(&ms, e, f));
  SHOW(cudaEventRecord(nullptr));
  SHOW(cudaEventSynchronize(nullptr));
  SHOW(cudaStreamWaitEvent(s, nullptr));
  SHOW(cudaEventDestroy(nullptr));
  SHOW(cudaEventRecord(e, s));
  SHOW(cudaEventRecord(untimed, s));
  SHOW(cudaLaunchHostFunc(s, count, &(number = 0)));
  SHOW(cudaLaunchHostFunc(s, [](void*) { host[0] = cudaStreamQuery(t); }, nullptr));
  SHOW(cudaStreamAddCallback(s, [](cudaStream_t on, cudaError_t, void*) { host[1] = on == s; }, nullptr, 0));
  SHOW(cudaLaunchHostFunc(s, nullptr, nullptr));
  SHOW(cudaEventRecord(f, s));
  SHOW(cudaEventSynchronize(f));
  VALUE(number);
  VALUE(host[0]);
  VALUE(host[1]);
  SHOW(cudaEventElapsedTime(&ms, e, untimed));
  SHOW(cudaEventElapsedTime(&ms, e, f));
  VALUE(ms > 0);
}

cudaStreamCaptureStatus status(cudaStream_t stream) {
  cudaStreamCaptureStatus status;
  cudaStreamIsCapturing(stream, &status);
  return status;
}

#define CAPTURED(...)                                     \
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); \
  __VA_ARGS__;                                            \
  VALUE(status(s));                                       \
  SHOW(cudaStreamEndCapture(s, &graph))

void captures() {
  SHOW(cudaStreamEndCapture(s, &graph));
  SHOW(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  CAPTURED(SHOW(cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal)));
  CAPTURED(SHOW(cudaStreamSynchronize(s)); LAUNCH(idle<<<1, 1, 0, s>>>()));
  VALUE(graph == nullptr);
  CAPTURED(SHOW(cudaStreamQuery(s)));
  CAPTURED(SHOW(cudaStreamSynchronize(t)));
  CAPTURED(SHOW(cudaDeviceSynchronize()));
  CAPTURED(SHOW(cudaMalloc(&p, 4)));
  CAPTURED(SHOW(cudaMallocHost(&p, 4)));
  cudaMalloc(&p, 4);
  CAPTURED(SHOW(cudaFree(p)));
  CAPTURED(SHOW(cudaMemcpy(d, host, 4, toDevice)));
  CAPTURED(SHOW(cudaMemcpyAsync(d, host, 4, toDevice, s)));
  CAPTURED(LAUNCH(idle<<<1, 1>>>()));
  CAPTURED(LAUNCH(idle<<<1, 1, 0, t>>>()));
  CAPTURED(LAUNCH(idle<<<1, 2000, 0, s>>>()));
  CAPTURED(cudaEventRecord(e, s); SHOW(cudaEventSynchronize(e)));
  CAPTURED(cudaEventRecord(e, s); cudaStreamWaitEvent(t, e); idle<<<1, 1, 0, t>>>());
  VALUE(status(t));
  CAPTURED(cudaEventRecord(e, s); cudaStreamWaitEvent(t, e));
  CAPTURED(cudaEventRecord(f, t); SHOW(cudaStreamWaitEvent(s, f)));
  cudaStreamBeginCapture(s, cudaStreamCaptureModeRelaxed);
  SHOW(cudaMalloc(&p, 4));
  SHOW(cudaStreamEndCapture(s, &graph));
  SHOW(cudaDeviceSynchronize());
}

void capture(int step, bool twice) {
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  cudaEventRecord(e, s);
  cudaStreamWaitEvent(t, e);
  add<<<1, 1, 0, s>>>(d, step);
  add<<<1, 1, 0, t>>>(d + 1, 2 * step);
  if (twice) add<<<1, 1, 0, t>>>(d + 1, 2 * step);
  cudaEventRecord(f, t);
  cudaStreamWaitEvent(s, f);
  cudaMemcpyAsync(pinned, d, 8, toHost, s);
  cudaLaunchHostFunc(s, count, &number);
  SHOW(cudaStreamEndCapture(s, &graph));
}

void graphs() {
  cudaGraphExecUpdateResultInfo update;
  capture(1, false);
  VALUE(fetch(d));
  SHOW(cudaGraphGetNodes(graph, nullptr, &size));
  VALUE(size);
  SHOW(cudaGraphInstantiate(&exec, graph, 0));
  SHOW(cudaGraphDestroy(graph));
  SHOW(cudaGraphLaunch(exec, t));
  SHOW(cudaGraphLaunch(exec, s));
  capture(10, false);
  SHOW(cudaGraphExecUpdate(exec, graph, &update));
  SHOW(cudaGraphLaunch(exec, s));
  SHOW(cudaStreamSynchronize(s));
  printf("%d %d after %d launches\n", pinned[0], pinned[1], number);
  capture(10, true);
  SHOW(cudaGraphExecUpdate(exec, graph, &update));
  VALUE(update.result);
  SHOW(cudaGraphExecDestroy(exec));
  SHOW(cudaGraphLaunch(nullptr, s));

  cudaGraphNode_t fill, kernel;
  int step = 5;
  void* arguments[] = {&d, &step};
  cudaMemsetParams filling = {d, 0, 1000, 4, 2, 1};
  cudaKernelNodeParams launch = {(void*)add, 1, 1, 0, arguments};
  SHOW(cudaGraphCreate(&graph, 0));
  SHOW(cudaGraphAddKernelNode(&kernel, graph, nullptr, 0, &launch));
  SHOW(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &filling));
  SHOW(cudaGraphAddDependencies(graph, &fill, &kernel, nullptr, 1));
  SHOW(cudaGraphInstantiate(&exec, graph, 0));
  step = 6;
  SHOW(cudaGraphLaunch(exec, s));
  VALUE(fetch(d));
  SHOW(cudaGraphExecKernelNodeSetParams(exec, kernel, &launch));
  SHOW(cudaGraphLaunch(exec, s));
  VALUE(fetch(d));
  SHOW(cudaGraphAddDependencies(graph, &kernel, &fill, nullptr, 1));
  SHOW(cudaGraphInstantiate(&exec, graph, 0));

  CAPTURED(cudaMallocAsync(&p, 4, s); store<<<1, 1, 0, s>>>(p, 9); cudaMemcpyAsync(d, p, 4, inferred, s));
  SHOW(cudaGraphInstantiate(&exec, graph, 0));
  SHOW(cudaGraphLaunch(exec, s));
  VALUE(fetch(d));
  SHOW(cudaGraphLaunch(exec, s));
  SHOW(cudaFree(p));
  SHOW(cudaGraphLaunch(exec, s));
  SHOW(cudaFreeAsync(p, s));
  SHOW(cudaDeviceSynchronize());
}

void driver() {
  void* address;
  cudaDriverEntryPointQueryResult found;
  SHOW(cudaGetDriverEntryPointByVersion("cuNothing", &address, 12000, cudaEnableDefault, &found));
  VALUE(found);
  SHOW(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &address, 12000, cudaEnableDefault, &found));
  VALUE(found);
  auto encode = [&](void* base, cuuint64_t stride, cuuint32_t width) {
    CUtensorMap map;
    cuuint64_t extents[] = {16, 16};
    cuuint32_t box[] = {width, 8}, steps[] = {1, 1};
    return ((decltype(&cuTensorMapEncodeTiled))address)(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, base, extents, &stride,
                                                        box, steps, {}, {}, {}, {});
  };
  VALUE(encode(d, 64, 8));
  VALUE(encode(d + 1, 64, 8));
  VALUE(encode(d, 68, 8));
  VALUE(encode(d, 64, 257));
  KEEP(cudaGetLastError());
}

void afterFault() {
  KEEP(cudaPeekAtLastError());
  KEEP(cudaGetLastError());
  KEEP(cudaGetLastError());
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaMalloc(&p, 4));
  SHOW(cudaMemcpy(host, d, 4, toHost));
  SHOW(cudaMemcpyAsync(d, host, 4, toDevice, s));
  SHOW(cudaMemset(d, 0, 4));
  LAUNCH(idle<<<1, 1>>>());
  SHOW(cudaEventRecord(e));
  SHOW(cudaEventCreate(&f));
  SHOW(cudaStreamQuery(s));
  SHOW(cudaStreamDestroy(t));
  SHOW(cudaFree(d));
  SHOW(cudaFreeHost(pinned));
  SHOW(cudaMemGetInfo(&size, &pitch));
  SHOW(cudaGetDevice(&number));
  SHOW(cudaGetDeviceCount(&number));
  SHOW(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 0));
  SHOW(cudaSetDevice(0));
}

void wild() {
  LAUNCH(store<<<1, 1>>>(nullptr, 1));
  KEEP(cudaDeviceSynchronize());
  afterFault();
}

void misaligned() {
  LAUNCH(store<<<1, 1>>>((int*)((char*)d + 1), 1));
  SHOW(cudaMemcpy(host, d, 4, toHost));
}

void asserted() {
  LAUNCH(check<<<1, 1, 0, s>>>(1));
  KEEP(cudaStreamSynchronize(s));
  afterFault();
  SHOW(cudaDeviceReset());
  SHOW(cudaMalloc(&p, 4));
}

void trapped() {
  LAUNCH(trap<<<1, 1>>>());
  cudaEventRecord(e);
  SHOW(cudaEventSynchronize(e));
}

void inChild(void (*work)()) {
  fflush(stdout);
  if (fork() == 0) {
    work();
    fflush(stdout);
    _exit(0);
  }
  wait(nullptr);
}

void forks() {
  inChild([] {
    LAUNCH(idle<<<1, 1>>>());
    SHOW(cudaDeviceSynchronize());
  });
  prepare();
  inChild([] {
    SHOW(cudaMalloc(&p, 4));
    SHOW(cudaGetDeviceCount(&number));
  });
  SHOW(cudaMemset(d, 0, 4));
}

int main(int, char** arguments) {
  setvbuf(stdout, nullptr, _IOLBF, 0);
#define SCENARIO(name) \
  if (!strcmp(arguments[1], #name)) name == forks ? name() : (prepare(), name());
  SCENARIO(devices) SCENARIO(allocations) SCENARIO(copies) SCENARIO(symbols) SCENARIO(launches) SCENARIO(kernels)
  SCENARIO(streams) SCENARIO(captures) SCENARIO(graphs) SCENARIO(driver) SCENARIO(wild) SCENARIO(misaligned)
  SCENARIO(asserted) SCENARIO(trapped) SCENARIO(forks)
}
