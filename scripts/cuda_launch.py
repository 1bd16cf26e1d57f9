"""Launches PTX on torch's tensors and stream, through the CUDA driver."""

import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch

MAX_DYNAMIC_SHARED = 8  # CUfunction_attribute
COOPERATIVE, CLUSTER_DIMENSION = 2, 4  # CUlaunchAttributeID
MAP_TYPES = {torch.float16: 6, torch.bfloat16: 9}  # CUtensorMapDataType
SWIZZLE_128 = 3  # CUtensorMapSwizzle
MAP_BYTES = 128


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


def attribute(number: int) -> int:
    """Reads a CUdevice_attribute of the current GPU."""
    device, value = ctypes.c_int(), ctypes.c_int()
    call("cuCtxGetDevice", ctypes.byref(device))
    call("cuDeviceGetAttribute", ctypes.byref(value), number, device)
    return value.value


def driver_version() -> str:
    version = ctypes.c_int()
    call("cuDriverGetVersion", ctypes.byref(version))
    return f"{version.value // 1000}.{version.value % 1000 // 10}"


@functools.cache
def load(image: bytes, entry: str) -> ctypes.c_void_p:
    module, function = ctypes.c_void_p(), ctypes.c_void_p()
    call("cuModuleLoadData", ctypes.byref(module), image)
    call("cuModuleGetFunction", ctypes.byref(function), module, entry.encode())
    return function


def tensor_map(matrix: torch.Tensor, box_rows: int, box_cols: int) -> bytes:
    """Encodes a CUtensorMap with the 128-byte swizzle."""
    room = ctypes.create_string_buffer(2 * MAP_BYTES)
    aligned = ctypes.addressof(room) + -ctypes.addressof(room) % MAP_BYTES
    extents = (ctypes.c_uint64 * 2)(matrix.shape[1], matrix.shape[0])
    strides = (ctypes.c_uint64 * 1)(matrix.stride(0) * matrix.itemsize)
    box, steps = (ctypes.c_uint32 * 2)(box_cols, box_rows), (ctypes.c_uint32 * 2)(1, 1)
    tensor = (MAP_TYPES[matrix.dtype], 2, ctypes.c_void_p(matrix.data_ptr()), extents, strides)
    call("cuTensorMapEncodeTiled", ctypes.c_void_p(aligned), *tensor, box, steps, 0, SWIZZLE_128, 0, 0)
    return ctypes.string_at(aligned, MAP_BYTES)


def parameter(arg: torch.Tensor | int | float | bytes) -> Any:
    if isinstance(arg, torch.Tensor):
        return ctypes.c_void_p(arg.data_ptr())
    if isinstance(arg, bytes):
        return ctypes.create_string_buffer(arg)
    return ctypes.c_int64(arg) if isinstance(arg, int) else ctypes.c_float(arg)


def bind(
    function: ctypes.c_void_p,
    grid: Sequence[int],
    block: Sequence[int],
    cluster: int,
    shared: int,
    args: Sequence[torch.Tensor | int | float | bytes],
    cooperative: bool = False,
) -> Callable[[], None]:
    """Returns a function that queues one launch. The driver cuts an integer to its parameter's width."""
    config = LaunchConfig(tuple(grid), tuple(block), shared, torch.cuda.current_stream().cuda_stream)
    attributes = [LaunchAttribute(CLUSTER_DIMENSION, (cluster, 1, 1))] if cluster > 1 else []
    if cooperative:
        attributes.append(LaunchAttribute(COOPERATIVE, (1,)))
    config.attributes, config.attribute_count = (LaunchAttribute * len(attributes))(*attributes), len(attributes)
    values = [parameter(arg) for arg in args]
    pointers = (ctypes.c_void_p * len(values))(*(ctypes.cast(ctypes.pointer(v), ctypes.c_void_p) for v in values))

    def launch(_kept_alive: object = args) -> None:
        if shared:
            call("cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED, shared)
        call("cuLaunchKernelEx", ctypes.byref(config), function, pointers, None)

    return launch
