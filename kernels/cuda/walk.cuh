// What the kernels with a block for each row share.
#pragma once

// Calls visit with each column that falls to this thread.
template <class Visit>
__device__ void each_column(int cols, Visit visit) {
#pragma unroll 1
    for (int c = threadIdx.x; c < cols; c += blockDim.x) visit(c);
}
