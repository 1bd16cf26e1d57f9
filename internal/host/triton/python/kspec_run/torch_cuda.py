"""torch.cuda, for one GPU that finishes all work at once."""

from __future__ import annotations

import collections
import contextlib
import sys
import types
from typing import Any, NoReturn

import torch

from . import hooks, server, timing
from .standins import StandIn


class Event(StandIn):
    stands_for = "torch.cuda.Event"

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    record = wait = synchronize = hooks.returning(None)
    query = hooks.returning(True)

    def elapsed_time(self, end_event: Event) -> float:
        return timing.milliseconds()


class Stream(StandIn):
    stands_for = "torch.cuda.Stream"
    device = torch.device("cuda", 0)
    device_index = cuda_stream = stream_id = priority = 0

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        server.note("whether work on different streams is ordered: each ran to its end before the next began")

    wait_event = wait_stream = synchronize = __exit__ = hooks.returning(None)
    query = hooks.returning(True)
    is_capturing = hooks.returning(False)

    def __enter__(self) -> Any:
        return self

    def record_event(self, event: Event | None = None) -> Event:
        return event or Event()


class _Scope(contextlib.nullcontext):  # type: ignore[type-arg]
    """Selects a device or a stream, of which there is one."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()


class _Properties(StandIn, types.SimpleNamespace):
    stands_for = "a device's properties"


def _properties(device: Any = None) -> _Properties:
    return _Properties(**server.device()["torch"])


def _refuse_graphs(*args: Any, **kwargs: Any) -> NoReturn:
    server.refuse("torch's CUDA graphs")


def _refuse_the_driver() -> NoReturn:
    """Whatever is not replaced here asks for the driver first."""
    caller = sys._getframe(1)
    is_torch = caller.f_globals.get("__name__", "").startswith("torch.")
    what = f"{caller.f_globals['__name__']}.{caller.f_code.co_name}" if is_torch else "this use of torch"
    server.refuse(f"{what}, which needs NVIDIA's driver")


_STREAM = object.__new__(Stream)
_CONSTANTS = {
    "is_available": True, "is_initialized": True, "is_bf16_supported": True, "is_current_stream_capturing": False,
    "device_count": 1, "current_device": 0, "current_stream": _STREAM, "default_stream": _STREAM,
    "init": None, "synchronize": None, "set_device": None, "set_stream": None, "empty_cache": None, "ipc_collect": None,
    "reset_peak_memory_stats": None, "reset_max_memory_allocated": None, "reset_accumulated_memory_stats": None,
}  # fmt: skip
_MEMORY_COUNTS = ("memory_allocated", "max_memory_allocated", "memory_reserved", "max_memory_reserved")
_OTHERS = {
    "get_device_properties": _properties,
    "get_device_name": lambda device=None: _properties().name,
    "get_device_capability": lambda device=None: (_properties().major, _properties().minor),
    "get_arch_list": lambda: [f"sm_{_properties().major}{_properties().minor}"],
    "mem_get_info": lambda device=None: (_properties().total_memory, _properties().total_memory),
    "memory_stats": lambda device=None: collections.defaultdict(_no_memory),
    "memory_summary": lambda *args, **kwargs: f"{_no_memory()} bytes",
    "Event": Event,
    "Stream": Stream,
    "stream": _Scope,
    "device": _Scope,
    "device_of": _Scope,
    "_DeviceGuard": _Scope,
    "_lazy_init": _refuse_the_driver,
}


def _no_memory(device: Any = None) -> int:
    server.note("the use of GPU memory: torch.cuda counted 0 bytes")
    return 0


def install() -> None:
    functions = {name: hooks.returning(value) for name, value in _CONSTANTS.items()}
    functions.update(dict.fromkeys(_MEMORY_COUNTS, _no_memory))
    for name, value in {**functions, **_OTHERS}.items():
        hooks.replace(torch.cuda, name, value)
        # These offer some of the same, more with each version.
        for module in (torch.accelerator, torch.cuda.memory):
            if name in functions and hasattr(module, name):
                hooks.replace(module, name, value)
    hooks.replace(torch._C, "_get_accelerator", hooks.returning(torch.device("cuda")))
    # The CPU's build lacks it.
    torch._C._cuda_getCurrentRawStream = hooks.returning(0)
    # A test may allow only the kernels for attention that the CPU lacks.
    hooks.wrap(torch._C, "_set_sdp_use_math", lambda allow, enabled: allow(True))
    hooks.replace(torch.accelerator, "current_accelerator", hooks.returning(torch.device("cuda")))
    hooks.replace(torch.accelerator, "current_device_index", hooks.returning(0))
    for name in ("range_push", "range_pop", "mark"):
        hooks.replace(torch.cuda.nvtx, name, hooks.returning(None))
    for graph_class in (torch.cuda.CUDAGraph, torch.cuda.graph):
        hooks.replace(graph_class, "__new__", _refuse_graphs)
    hooks.replace(torch.backends.cuda, "is_built", hooks.returning(True))
    # Libraries tell NVIDIA from AMD by this.
    hooks.replace(torch.version, "cuda", torch.version.cuda or "12.8")
