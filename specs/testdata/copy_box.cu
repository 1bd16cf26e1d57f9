// Each kernel has TMA load the 4x8 box at row 1 and column 4 of a matrix, and copies that to y.
#include <cuda.h>

__device__ unsigned in_shared(const void* pointer) { return __cvta_generic_to_shared(pointer); }

__device__ void copy_box(const CUtensorMap* map, float* y) {
    __shared__ alignas(128) float box[32];
    __shared__ unsigned long long barrier;
    if (threadIdx.x == 0) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async.shared::cta;" ::"r"(in_shared(&barrier)) : "memory");
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 128;" ::"r"(in_shared(&barrier)) : "memory");
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                     ::"r"(in_shared(box)), "l"(map), "r"(4), "r"(1), "r"(in_shared(&barrier))
                     : "memory");
    }
    __syncthreads();
    for (unsigned ended = 0; !ended;) {
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                     : "=r"(ended)
                     : "r"(in_shared(&barrier))
                     : "memory");
    }
    y[threadIdx.x] = box[threadIdx.x];
}

struct Arguments {
    int unused;
    CUtensorMap map;
};

// kspec: args=tensormap(x,box=[4,8]),y grid=1 block=32 dtypes=float32 where=rows>4&&cols>11
//   x[rows,cols] y[i<4,j<8] = x[i+1,j+4]
__global__ void by_value(const __grid_constant__ CUtensorMap map, float* y) { copy_box(&map, y); }

// kspec: args=tensormap(x,box=[4,8]),y grid=1 block=32 dtypes=float32 where=rows>4&&cols>11
//   x[rows,cols] y[i<4,j<8] = x[i+1,j+4]
__global__ void by_pointer(const CUtensorMap* map, float* y) { copy_box(map, y); }

// kspec: args={0,tensormap(x,box=[4,8])},y grid=1 block=32 dtypes=float32 where=rows>4&&cols>11
//   x[rows,cols] y[i<4,j<8] = x[i+1,j+4]
__global__ void in_struct(const __grid_constant__ Arguments arguments, float* y) { copy_box(&arguments.map, y); }
