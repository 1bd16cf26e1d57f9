// The functions of the CUDA runtime that cannot simply be forwarded.
#include <stddef.h>
#include <stdlib.h>

#include "forward.h"

// These run before main, also in programs that never use the GPU.
KSPEC_FUNCTION(kspec_defer, __cudaRegisterFatBinary, 1)
KSPEC_FUNCTION(kspec_defer, __cudaRegisterFunction, 4)
KSPEC_FUNCTION(kspec_defer, __cudaRegisterVar, 4)
KSPEC_FUNCTION(kspec_defer, __cudaRegisterManagedVar, 4)
void __cudaRegisterFatBinaryEnd(void) {}
void __cudaUnregisterFatBinary(void) {}

int __cudaGetKernel(const void **kernel, const void *function) {
  *kernel = function;
  return 0;
}

// A launch pushes what stands in <<< >>>, evaluates its arguments, which may launch too, and pops it again.
struct dim3 {
  unsigned x, y, z;
};

static __thread struct configuration {
  struct dim3 grid, block;
  size_t shared;
  void *stream;
  struct configuration *outer;
} *pushed;

enum { OUT_OF_MEMORY = 2, MISSING_CONFIGURATION = 52 };

unsigned __cudaPushCallConfiguration(struct dim3 grid, struct dim3 block, size_t shared, void *stream) {
  struct configuration *top = malloc(sizeof *top);
  if (!top) return OUT_OF_MEMORY;
  *top = (struct configuration){grid, block, shared, stream, pushed};
  pushed = top;
  return 0;
}

int __cudaPopCallConfiguration(struct dim3 *grid, struct dim3 *block, size_t *shared, void **stream) {
  struct configuration *top = pushed;
  if (!top) return MISSING_CONFIGURATION;
  *grid = top->grid;
  *block = top->block;
  *shared = top->shared;
  *stream = top->stream;
  pushed = top->outer;
  free(top);
  return 0;
}

// Processors differ in how they pass structs of this size, so these are sent field by field.
struct extent {
  uint64_t width, height, depth;
};

struct pitched {
  uint64_t address, pitch, width, height;
};

int cudaMalloc3D(uint64_t out, struct extent e) {
  return kspec_call(__func__, 4, (uint64_t[]){out, e.width, e.height, e.depth});
}

#define MEMSET_3D(name)                                                                          \
  int name(struct pitched to, int value, struct extent e, uint64_t stream) {                     \
    uint64_t words[] = {to.address, to.pitch, to.height, value, e.width, e.height, e.depth, stream}; \
    return kspec_call(#name, 8, words);                                                          \
  }

MEMSET_3D(cudaMemset3D)
MEMSET_3D(cudaMemset3D_ptds)
MEMSET_3D(cudaMemset3DAsync)
MEMSET_3D(cudaMemset3DAsync_ptsz)
