// Prints the runtime's errors, and the device's attributes and properties. ../recorded.txt is what a GPU printed.
#include <cuda_runtime.h>

#include <cstdio>

template <class T>
void print(const T& value) {
  printf(" %lld", (long long)value);
}

template <int N>
void print(const int (&values)[N]) {
  for (int value : values) print(value);
}

int main() {
  for (int code = 0; code < 1000; code++) {
    const char* name = cudaGetErrorName(cudaError_t(code));
    if (name[0] == 'c') printf("error %d %s %s\n", code, name, cudaGetErrorString(cudaError_t(code)));
  }
  for (int attribute = 0, value; attribute < cudaDevAttrMax; attribute++) {
    if (!cudaDeviceGetAttribute(&value, cudaDeviceAttr(attribute), 0)) printf("attribute %d %d\n", attribute, value);
  }
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
#define P(field) printf("property " #field), print(properties.field), printf("\n");
  P(totalGlobalMem) P(sharedMemPerBlock) P(regsPerBlock) P(warpSize) P(memPitch) P(maxThreadsPerBlock)
  P(maxThreadsDim) P(maxGridSize) P(totalConstMem) P(major) P(minor) P(textureAlignment) P(texturePitchAlignment)
  P(multiProcessorCount) P(integrated) P(canMapHostMemory) P(maxTexture1D) P(maxTexture1DMipmap) P(maxTexture2D)
  P(maxTexture2DMipmap) P(maxTexture2DLinear) P(maxTexture2DGather) P(maxTexture3D) P(maxTexture3DAlt)
  P(maxTextureCubemap) P(maxTexture1DLayered) P(maxTexture2DLayered) P(maxTextureCubemapLayered) P(maxSurface1D)
  P(maxSurface2D) P(maxSurface3D) P(maxSurface1DLayered) P(maxSurface2DLayered) P(maxSurfaceCubemap)
  P(maxSurfaceCubemapLayered) P(surfaceAlignment) P(concurrentKernels) P(ECCEnabled) P(pciBusID) P(pciDeviceID)
  P(pciDomainID) P(tccDriver) P(asyncEngineCount) P(unifiedAddressing) P(memoryBusWidth) P(l2CacheSize)
  P(persistingL2CacheMaxSize) P(maxThreadsPerMultiProcessor) P(streamPrioritiesSupported) P(globalL1CacheSupported)
  P(localL1CacheSupported) P(sharedMemPerMultiprocessor) P(regsPerMultiprocessor) P(managedMemory) P(isMultiGpuBoard)
  P(multiGpuBoardGroupID) P(hostNativeAtomicSupported) P(pageableMemoryAccess) P(concurrentManagedAccess)
  P(computePreemptionSupported) P(canUseHostPointerForRegisteredMem) P(cooperativeLaunch) P(sharedMemPerBlockOptin)
  P(pageableMemoryAccessUsesHostPageTables) P(directManagedMemAccessFromHost) P(maxBlocksPerMultiProcessor)
  P(accessPolicyMaxWindowSize) P(reservedSharedMemPerBlock) P(hostRegisterSupported) P(sparseCudaArraySupported)
  P(hostRegisterReadOnlySupported) P(timelineSemaphoreInteropSupported) P(memoryPoolsSupported)
  P(gpuDirectRDMASupported) P(gpuDirectRDMAFlushWritesOptions) P(gpuDirectRDMAWritesOrdering)
  P(memoryPoolSupportedHandleTypes) P(deferredMappingCudaArraySupported) P(ipcEventSupported) P(clusterLaunch)
  P(unifiedFunctionPointers) P(deviceNumaConfig) P(deviceNumaId) P(mpsEnabled) P(hostNumaId) P(gpuPciDeviceID)
  P(gpuPciSubsystemID) P(hostNumaMultinodeIpcSupported)
}
