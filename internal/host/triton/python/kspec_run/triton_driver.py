"""Gives Triton its GPU. Its own compiler runs as far as PTX, which then stands for the machine code."""

from __future__ import annotations

import importlib
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia import compiler, driver
from triton.compiler.compiler import ASTSource, CompiledKernel

from . import hooks, server, timing, triton_tuning
from .standins import StandIn

# What CUDA 12.8's ptxas, which comes with Triton, would allow.
_PTX_VERSION = 87


class _Utils(StandIn):
    stands_for = f"the driver of Triton {triton.__version__}"

    def get_device_properties(self, device: int) -> dict[str, int]:
        return dict(server.device()["triton"])

    def load_binary(self, name: str, binary: bytes, shared: int, device: int) -> tuple[object, int, int, int, int]:
        """Returns a module, a function, its registers and spills, which only ptxas knows, and its most threads."""
        return object(), 0, 32, 0, 1024

    set_printf_fifo_size = unload_module = hooks.returning(None)


class _Driver(StandIn):
    stands_for = _Utils.stands_for
    utils = _Utils()
    get_current_device = get_current_stream = hooks.returning(0)
    set_current_device = clear_cache = get_empty_cache_for_benchmark = hooks.returning(None)
    is_active = hooks.returning(True)

    def get_device_capability(self, device: int = 0) -> tuple[int, int]:
        return divmod(server.device()["capability"], 10)

    def get_current_target(self) -> GPUTarget:
        return GPUTarget("cuda", server.device()["capability"], 32)

    def get_active_torch_device(self) -> Any:
        return importlib.import_module("torch").device("cuda", 0)

    def get_device_interface(self) -> Any:
        return importlib.import_module("torch").cuda

    def get_benchmarker(self) -> Any:
        return timing.do_bench

    def map_python_to_cpp_type(self, ty: str) -> str:
        return str(driver.ty_to_cpp(ty))

    def launcher_cls(self, src: Any, metadata: Any) -> Any:
        # It imports torch, which a program may do after Triton, or be in the middle of.
        from .triton_launcher import Launcher

        return Launcher(src, metadata)


class _Cublas:
    """Stands for Triton's binding of cuBLASLt, which its tests use as a reference. It takes b transposed."""

    __init__ = hooks.returning(None)

    def matmul(self, a: Any, b: Any, out: Any) -> None:
        out.copy_(a.float() @ b.float().T)

    def gemm(self, a: Any, b: Any, c: Any, out: Any, alpha: float, beta: float) -> None:
        out.copy_(c.float().addmm(a.float(), b.float().T, alpha=alpha, beta=beta))


def _init_handles(init: Any, kernel: Any) -> None:
    """Hands the launcher the compiled kernel, which Triton's hooks do not."""
    is_new = kernel.module is None
    init(kernel)
    if is_new:
        kernel.run.compiled = kernel.asm


def install() -> None:
    # Other code makes a driver of its own, or resets the active one.
    hooks.replace(importlib.import_module("triton.runtime.driver"), "_create_driver", _Driver)
    hooks.replace(driver.CudaDriver, "__new__", lambda cls: _Driver())
    triton.runtime.driver.set_active(_Driver())
    hooks.replace(compiler.CUDABackend, "make_cubin", lambda self, ptx, *args: ptx.encode())
    # This is in each key of the cache, so a GPU is never given our entries, wherever the program puts them.
    hooks.replace(compiler.CUDABackend, "hash", lambda self: f"kspec-{_PTX_VERSION}-{self.target.arch}")
    hooks.replace(compiler, "get_ptx_version_from_options", lambda options, arch: options.ptx_version or _PTX_VERSION)
    # Findings take their paths from the PTX, so a copy of a file must not share the original's entries.
    hooks.wrap(ASTSource, "hash", lambda digest, source: f"{digest(source)}-{source.fn.fn.__code__.co_filename}")
    hooks.wrap(CompiledKernel, "_init_handles", _init_handles)
    hooks.replace(triton.testing, "do_bench", timing.do_bench)
    hooks.replace(triton.testing, "do_bench_cudagraph", timing.do_bench_cudagraph)
    hooks.replace(compiler.nvidia.cublas, "CublasLt", _Cublas)
    # These outrank the environment. Without lines and IR, kspec could not tell which loads lack `other`.
    hooks.replace(triton.knobs.compilation, "disable_line_info", False)
    hooks.replace(triton.knobs.compilation, "store_binary_only", False)
    triton_tuning.install()
