# What ci/kspec-ci runs. To test your own kernels, copy ci/ and edit this file. Leave a setting empty to drop its step.
# shellcheck shell=bash disable=SC2034

# The folder of a Ginkgo suite, and flags for it.
SPECS=specs
SPEC_FLAGS=()

# The arguments of `kspec check`.
CHECK=(kernels/cuda)

# The arguments of `kspec bench`: for times on a GPU, and for exact counts on the emulator.
BENCH=(--dtype=float16 "--shape=4096x1024,4096x4096,1823x781")
COUNT=(--dtype=float16 "--shape=64x1024,37x781")

# The benchmarks of a lane are compared with LANE.json in this folder.
BASELINE=ci/baseline

# The version of kspec to build, such as v1.0.0. Empty means the one in go.mod.
KSPEC_VERSION=

# The CUDA version of the emulator's lane, and the one that the GPU worker is built against.
EMULATOR_CUDA=13.0
WORKER_CUDA=12.2
