"""Launches PTX on torch's tensors and stream, through the CUDA driver, and times launches."""

import ctypes
import functools
import random
import statistics
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

MAX_DYNAMIC_SHARED = 8  # CUfunction_attribute
NON_PORTABLE_CLUSTER = 14  # CUfunction_attribute
CLUSTER_DIMENSION = 4  # CUlaunchAttributeID
FLUSH_BYTES = 256 << 20


class LaunchAttribute(ctypes.Structure):
    _fields_ = (("id", ctypes.c_uint64), ("value", ctypes.c_uint * 16))


class LaunchConfig(ctypes.Structure):
    _fields_ = (
        ("grid", ctypes.c_uint * 3),
        ("block", ctypes.c_uint * 3),
        ("shared", ctypes.c_uint),
        ("stream", ctypes.c_void_p),
        ("attributes", ctypes.POINTER(LaunchAttribute)),
        ("attribute_count", ctypes.c_uint),
    )


@functools.cache
def driver() -> ctypes.CDLL:
    torch.zeros(1, device="cuda")  # Makes torch's context the current one.
    return ctypes.CDLL("libcuda.so.1")


def call(name: str, *args: Any) -> None:
    if status := getattr(driver(), name)(*args):
        raise RuntimeError(f"{name} failed with CUDA error {status}")


@functools.cache
def load(image: bytes, entry: str) -> ctypes.c_void_p:
    module, function = ctypes.c_void_p(), ctypes.c_void_p()
    call("cuModuleLoadData", ctypes.byref(module), image)
    call("cuModuleGetFunction", ctypes.byref(function), module, entry.encode())
    return function


def bind(
    function: ctypes.c_void_p,
    grid: Sequence[int],
    block: Sequence[int],
    cluster: int,
    shared: int,
    args: Sequence[torch.Tensor | int],
) -> Callable[[], None]:
    """Returns a function that queues one launch. Integer arguments are 32 bits wide."""
    config = LaunchConfig(tuple(grid), tuple(block), shared, torch.cuda.current_stream().cuda_stream)
    if cluster > 1:
        config.attributes = ctypes.pointer(LaunchAttribute(CLUSTER_DIMENSION, (cluster, 1, 1)))
        config.attribute_count = 1
        call("cuFuncSetAttribute", function, NON_PORTABLE_CLUSTER, 1)
    values = [ctypes.c_int(a) if isinstance(a, int) else ctypes.c_void_p(a.data_ptr()) for a in args]
    pointers = (ctypes.c_void_p * len(values))(*(ctypes.cast(ctypes.pointer(v), ctypes.c_void_p) for v in values))

    def launch() -> None:
        if shared:
            call("cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED, shared)
        call("cuLaunchKernelEx", ctypes.byref(config), function, pointers, None)

    return launch


def median_microseconds(providers: Mapping[str, Callable[[], object]], samples: int) -> dict[str, float]:
    """Times providers between CUDA events, in shuffled turns, each time with a cold L2 cache.

    Clearing the cache keeps the GPU busy for longer than Python takes to queue a sample, so no
    sample includes a wait for the host. One pair of events serves all: fresh events each add a
    cost of their own, of up to a microsecond.
    """
    flush = torch.empty(FLUSH_BYTES // 4, dtype=torch.int32, device="cuda")
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)

    def sample(name: str) -> float:
        flush.zero_()
        start.record()
        providers[name]()
        end.record()
        end.synchronize()
        return 1000 * float(start.elapsed_time(end))

    for name in providers:
        sample(name)  # The first call loads code and allocates.
    shuffler = random.Random(1)
    times: dict[str, list[float]] = {name: [] for name in providers}
    for _ in range(samples):
        for name in shuffler.sample(list(providers), len(providers)):
            times[name].append(sample(name))
    return {name: statistics.median(values) for name, values in times.items()}
