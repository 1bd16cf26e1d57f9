// Programmatic dependent launches, right and wrong. The first argument names the scenario.
#include <cstring>

__device__ int weights[64], first[64], second[64], third[64];
cudaStream_t stream, side;

using Kernel = void (*)(int* in, int* out);

int* address(int (&symbol)[64]) {
  void* p;
  cudaGetSymbolAddress(&p, symbol);
  return static_cast<int*>(p);
}

void launch(Kernel kernel, int (&in)[64], int (&out)[64], cudaStream_t on = stream) {
  cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t configuration = {1, 64, 0, on, &early, 1};
  cudaLaunchKernelEx(&configuration, kernel, address(in), address(out));
}

__global__ void triggersThenWaits(int* in, int* out) {
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
  out[threadIdx.x] = in[threadIdx.x] + 1;
}

__global__ void waitsThenTriggers(int* in, int* out) {
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
  out[threadIdx.x] = in[threadIdx.x] + 1;
}

__global__ void neverWaits(int* in, int* out) { out[threadIdx.x] = in[threadIdx.x] + 1; }

__global__ void waitsLate(int* in, int* out) {
  const int value = in[threadIdx.x];
  cudaGridDependencySynchronize();
  out[threadIdx.x] = value + 1;
}

__global__ void waitsLateAfterBarrier(int* in, int* out) {
  __shared__ int staged[64];
  staged[threadIdx.x] = 1;
  __syncthreads();
  staged[threadIdx.x] += in[threadIdx.x];
  cudaGridDependencySynchronize();
  __syncthreads();
  out[threadIdx.x] = staged[63 - threadIdx.x];
}

__global__ void updatesLate(int* in, int*) {
  const int value = in[threadIdx.x];
  cudaGridDependencySynchronize();
  in[threadIdx.x] = value + 1;
}

__global__ void updatesOwnEarly(int* in, int*) {
  const int value = third[threadIdx.x];
  cudaGridDependencySynchronize();
  third[threadIdx.x] = in[threadIdx.x] += value + 1;
}

__global__ void clearsEarly(int*, int* out) {
  out[threadIdx.x] = -1;
  cudaGridDependencySynchronize();
}

__device__ int inlined(const int* p) { return p[threadIdx.x]; }
__device__ __noinline__ int called(const int* p) { return p[threadIdx.x]; }
__device__ __noinline__ void await() { cudaGridDependencySynchronize(); }

__global__ void loadsWeightsEarly(int* in, int* out) {
  int weight = inlined(weights);
  weight += called(weights);
  await();
  out[threadIdx.x] = weight + inlined(in) + called(in);
}

__global__ void callsEarly(int* in, int* out) {
  const int value = called(in);
  await();
  out[threadIdx.x] = value;
}

// The first warp waits and loads, and the second stores. The compiler cannot tell that no warp does both.
__global__ void specialised(int* in, int* out) {
  __shared__ int staged[32];
  if (threadIdx.x >= 32) {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[threadIdx.x] = staged[threadIdx.x - 32];
  }
  if (__shfl_sync(~0u, threadIdx.x / 32, 0) == 0) {
    cudaGridDependencySynchronize();
    staged[threadIdx.x] = in[threadIdx.x];
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  }
}

// The same, with a barrier in shared memory.
__global__ void pipelined(int* in, int* out) {
  __shared__ int staged[32];
  __shared__ unsigned long long full;
  const unsigned barrier = __cvta_generic_to_shared(&full);
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 32;" ::"r"(barrier) : "memory");
  __syncthreads();
  if (threadIdx.x >= 32) {
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }" ::"r"(barrier) : "memory");
    out[threadIdx.x] = staged[threadIdx.x - 32];
  }
  if (__shfl_sync(~0u, threadIdx.x / 32, 0) == 0) {
    cudaGridDependencySynchronize();
    staged[threadIdx.x] = in[threadIdx.x];
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(barrier) : "memory");
  }
}

// The launch before reads `first` and writes `second`.
void after(Kernel before, Kernel kernel) {
  launch(before, first, second);
  launch(kernel, second, first);
}

void readsPastNeighbour(Kernel neighbour) {
  launch(waitsThenTriggers, weights, first);
  launch(neighbour, weights, second);
  launch(waitsLate, first, third);
}

void follow(cudaStream_t later, cudaStream_t earlier) {
  cudaEvent_t event;
  cudaEventCreate(&event);
  cudaEventRecord(event, earlier);
  cudaStreamWaitEvent(later, event);
}

// The side stream follows an event, and so need not wait.
void forked(Kernel kernel, bool asChild = false) {
  cudaGraph_t graph, parent;
  cudaGraphNode_t node;
  cudaGraphExec_t exec;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
  launch(waitsThenTriggers, weights, first);
  follow(side, stream);
  launch(neverWaits, first, second, side);
  launch(kernel, first, third);
  follow(stream, side);
  launch(waitsThenTriggers, second, third);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphCreate(&parent, 0);
  cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, graph);
  cudaGraphInstantiate(&exec, asChild ? parent : graph);
  cudaGraphLaunch(exec, stream);
  cudaGraphLaunch(exec, stream);
}

int main(int, char** argv) {
  cudaStreamCreate(&stream);
  cudaStreamCreate(&side);
  const auto is = [&](const char* name) { return strcmp(argv[1], name) == 0; };
#define AFTER_TRIGGER(kernel) if (is(#kernel)) after(waitsThenTriggers, kernel);
  AFTER_TRIGGER(neverWaits) AFTER_TRIGGER(waitsLate) AFTER_TRIGGER(waitsLateAfterBarrier)
  AFTER_TRIGGER(clearsEarly) AFTER_TRIGGER(loadsWeightsEarly) AFTER_TRIGGER(callsEarly) AFTER_TRIGGER(specialised)
  AFTER_TRIGGER(pipelined) AFTER_TRIGGER(updatesLate) AFTER_TRIGGER(updatesOwnEarly)
  if (is("clearsWhatWasRead")) after(neverWaits, clearsEarly);
  if (is("chainHolds")) readsPastNeighbour(waitsThenTriggers);
  if (is("chainOverlaps")) readsPastNeighbour(triggersThenWaits);
  if (is("forkWaits")) forked(waitsThenTriggers);
  if (is("forkWaitsLate")) forked(waitsLate);
  if (is("childWaits")) forked(waitsThenTriggers, true);
  if (is("childWaitsLate")) forked(waitsLate, true);
  return cudaDeviceSynchronize();
}
