"""Operators that the program implements in Python, through torch.library.

One that it registers for CUDA would never be called on our tensors. A test of it would then compare torch with itself.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import torch

from . import hooks, storages
from .torch_context import current

Kernel = Callable[..., Any]

_COMPUTING_KEYS = ("", "CPU", "CUDA", "CompositeExplicitAutograd", "CompositeImplicitAutograd", "Autograd")
# By an operator's name, such as "aten::add.Tensor": its CUDA kernel, and the name of that in torch.library._impls.
_cuda_kernels: dict[str, tuple[Kernel, str]] = {}
# The operators whose work is done by Python, which is watched step by step.
_in_python: set[str] = set()


@functools.cache
def is_composite(name: str) -> bool:
    """Reports whether an operator has no kernel, and only calls others."""
    keys = ("CPU", "CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional")
    has = functools.partial(torch._C._dispatch_has_kernel_for_dispatch_key, name)
    return torch._C._dispatch_has_kernel(name) and has("CompositeImplicitAutograd") and not any(map(has, keys))


def kernel_for(operator: Any, inputs: list[torch.Tensor], on_cuda: bool) -> Kernel | None:
    """Returns what runs an operator in Python, or None if torch's own code does."""
    name = operator.name()
    kernel, registration = _cuda_kernels.get(name, (None, ""))
    if on_cuda and registration in torch.library._impls and not (operator.namespace == "aten" and _is_transfer(inputs)):
        return kernel
    return operator if name in _in_python else None


def _is_transfer(inputs: list[torch.Tensor]) -> bool:
    on_cpu = [each for each in inputs if not storages.is_cuda(each)]
    return any(each.dim() > 0 or current.call.to_cuda for each in on_cpu)


def operator_named(name: str) -> Any:
    namespace, _, rest = name.partition("::")
    packet, _, overload = rest.partition(".")
    return getattr(getattr(getattr(torch.ops, namespace), packet), overload or "default")


def _name_of(library: Any, operator: Any) -> str:
    name = operator if isinstance(operator, str) else operator.name()
    return f"{library.ns}::{name.rpartition('::')[2]}"


def _for_cuda(kernel: Kernel, with_keyset: bool) -> Kernel:
    def call(*args: Any, **kwargs: Any) -> Any:
        if kwargs.get("device") is not None:
            kwargs["device"] = torch.device("cuda", 0)
        if with_keyset:
            return kernel(torch._C.DispatchKeySet(torch._C.DispatchKey.CPU), *args, **kwargs)
        return kernel(*args, **kwargs)

    return call


def _before_decomposing(name: str, kernel: Kernel) -> Kernel:
    """Autograd takes a composite operator apart before a mode sees it, unless it has a kernel there."""

    def route(*args: Any, **kwargs: Any) -> Any:
        if any(map(storages.is_cuda, storages.tensors_in(args))):
            return kernel(*args, **kwargs)
        return operator_named(name)._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *args, **kwargs)

    return route


def install(as_user_code: Callable[[], AbstractContextManager[None]]) -> None:
    def watched(kernel: Kernel) -> Kernel:
        def call(*args: Any, **kwargs: Any) -> Any:
            with as_user_code():
                return kernel(*args, **kwargs)

        return call

    def impl(register: Kernel, library: Any, op_name: Any, fn: Kernel, dispatch_key: str = "", **options: Any) -> None:
        key = dispatch_key or library.dispatch_key
        if key not in _COMPUTING_KEYS or fn is torch.library.fallthrough_kernel:
            register(library, op_name, fn, dispatch_key, **options)
            return
        name = _name_of(library, op_name)
        register(library, op_name, watched(fn), dispatch_key, **options)
        if key != "CUDA":
            if key != "Autograd" and library.ns != "aten":
                _in_python.add(name)
            return
        kernel = _for_cuda(watched(fn), options.get("with_keyset", False))
        _cuda_kernels[name] = (kernel, f"{name.replace('::', '/')}/CUDA")
        if is_composite(name):
            register(library, op_name, _before_decomposing(name, kernel), "AutogradCPU")

    hooks.wrap(torch.library.Library, "impl", impl)
