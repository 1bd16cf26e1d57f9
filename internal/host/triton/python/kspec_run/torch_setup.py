"""Gives torch its GPU."""

from __future__ import annotations

import atexit
import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.overrides import _get_current_function_mode_stack
from torch.utils._python_dispatch import _get_current_dispatch_mode_stack

from . import (
    hooks,
    server,
    storages,
    torch_autocast,
    torch_cuda,
    torch_library,
    torch_random,
    torch_storage,
)
from .torch_context import Call, Calling
from .torch_functions import Functions
from .torch_operators import Operators, redispatch


@contextlib.contextmanager
def as_user_code(has_cuda: bool = False) -> Iterator[None]:
    """Turns on whichever mode is off: in a new thread, and where torch calls back from inside a mode."""
    with contextlib.ExitStack() as stack:
        if not any(isinstance(mode, Functions) for mode in _get_current_function_mode_stack()):
            stack.enter_context(Functions())
        if not any(isinstance(mode, Operators) for mode in _get_current_dispatch_mode_stack()):
            stack.enter_context(Operators())
        with torch._C._EnableTorchFunction(), Calling(Call(has_cuda=has_cuda)):
            yield


def _in_thread(run: Callable[[threading.Thread], None], thread: threading.Thread) -> None:
    with Functions(), Operators():
        run(thread)


def _backward(run: Callable[..., Any], outputs: Any, *args: Any, **kwargs: Any) -> Any:
    __tracebackhide__ = True
    with as_user_code(has_cuda=any(map(storages.is_cuda, storages.tensors_in(outputs)))):
        return run(outputs, *args, **kwargs)


def _compile(model: Any = None, **options: Any) -> Any:
    if model is None:
        return _compile
    server.note("the kernels that torch.compile would generate: its functions ran uncompiled")
    return model


def install() -> None:
    torch_cuda.install()
    torch_random.install()
    torch_storage.install()
    torch_autocast.install()
    torch_library.install(as_user_code)
    hooks.wrap(torch.autograd, "_engine_run_backward", _backward)
    hooks.wrap(torch._ops.OpOverload, "redispatch", redispatch)
    hooks.wrap(threading.Thread, "_bootstrap_inner", _in_thread)
    hooks.replace(torch, "compile", _compile)
    hooks.replace(torch.jit, "trace", lambda *args, **kwargs: server.refuse("torch.jit.trace"))
    modes = contextlib.ExitStack()
    modes.enter_context(Functions())
    modes.enter_context(Operators())
    atexit.register(modes.close)
