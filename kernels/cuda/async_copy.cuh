// Copies from global to shared memory that pass through no register, so that any number can travel at once.
#pragma once

#include "pack.cuh"

__device__ inline void start_copy(Pack* to, const Pack* from) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)), "l"(__cvta_generic_to_global(from))
                 : "memory");
}

__device__ inline void await_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

__device__ inline void end_group_of_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

template <int kLatest>
__device__ void await_groups_but() {
    asm volatile("cp.async.wait_group %0;" ::"n"(kLatest) : "memory");
}
