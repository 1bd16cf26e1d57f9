// Stands for cub/cub.cuh, most of which is for the host. The primitives that the code names are included before this.
#ifndef KSPEC_CUB_H
#define KSPEC_CUB_H

#include <cub/version.cuh>

namespace cub {}

// CUDA 13 dropped these, and most kernels were written before it.
#if defined(KSPEC_CUB) && CUB_VERSION >= 300000
namespace cub {
using Sum = ::cuda::std::plus<>;
using Max = ::cuda::maximum<>;
using Min = ::cuda::minimum<>;
}
#endif

#endif
