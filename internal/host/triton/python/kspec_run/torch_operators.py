"""Runs each of torch's operators on the CPU as if on CUDA, and tags its results."""

from __future__ import annotations

import re
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from . import (
    server,
    storages,
    torch_differences,
    torch_flow,
    torch_library,
    torch_random,
    torch_schema,
    undefined,
)
from .torch_context import current

_ONLY_ON_THE_CPU = re.compile(r"not implemented for|\bCPU\b|^ZeroDivisionError")


class Operators(TorchDispatchMode):
    supports_higher_order_operators = True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # It would import dynamo, which takes seconds.

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        __tracebackhide__ = True
        kwargs = kwargs or {}
        if not isinstance(func, torch._ops.OpOverload):
            server.refuse(f"torch's higher-order operator {func.name()}")
        with torch._C.DisableTorchFunction():
            inputs = storages.tensors_in((*args, *kwargs.values()))
            on_cuda = _is_on_cuda(inputs)
            if on_cuda and func.namespace == "c10d":
                server.refuse("torch.distributed with tensors on cuda")
            kernel = torch_library.kernel_for(func, inputs, on_cuda)
            if kernel is not None:
                return kernel(*args, **kwargs)
            # Without autograd, as in inference mode, an operator that consists of others arrives whole.
            if torch_library.is_composite(func.name()):
                with self:
                    return func._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *args, **kwargs)
            return run(func, args, kwargs, inputs, on_cuda)


def redispatch(original: Any, operator: Any, keys: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A replacement of one of torch's operators falls back to torch's own in this way, which would pass by the mode."""
    __tracebackhide__ = True
    inputs = storages.tensors_in((*args, *kwargs.values()))
    if operator.namespace != "aten" or keys.has(torch._C.DispatchKey.Python) or not any(map(storages.is_cuda, inputs)):
        return original(operator, keys, *args, **kwargs)
    device = kwargs.get("device")
    if device is not None:
        kwargs["device"] = torch.device("cpu")
    with storages.plain_torch(), torch._C._AutoDispatchBelowADInplaceOrView():
        return run(operator, args, kwargs, inputs, device is None or torch.device(device).type == "cuda")


def _is_on_cuda(inputs: list[torch.Tensor]) -> bool:
    if current.call.to_cuda is not None:
        return current.call.to_cuda
    return any(map(storages.is_cuda, inputs)) if inputs else current.call.has_cuda


def run(operator: Any, args: Any, kwargs: dict[str, Any], inputs: list[torch.Tensor], on_cuda: bool) -> Any:
    __tracebackhide__ = True
    schema = torch_schema.schema_of(operator)
    if schema.name in torch_flow.RESIZES:
        return _resize(operator, args, kwargs)
    if schema.only_views:
        return operator(*args, **kwargs)
    arguments = schema.bind(args, kwargs)
    for tensor in storages.tensors_in(arguments.get(name) for name in schema.written):
        undefined.written(tensor)
    for tensor in inputs if on_cuda else ():
        undefined.reaches_the_gpu(storages.find(tensor))
    is_tracked = any(map(undefined.may_be, inputs))

    def execute() -> Any:
        __tracebackhide__ = True
        return _as_on_cuda(operator, arguments) if on_cuda else operator(*args, **kwargs)

    if is_tracked:
        _check_copy_to_host(schema.name, arguments, on_cuda)
    result = torch_flow.run(operator, arguments, execute) if is_tracked else execute()
    if on_cuda:
        _mark_new(storages.tensors_in([result]), inputs)
    # What torch allocates for itself it may fill unseen.
    if schema.name in torch_flow.ALLOCATES and current.call.function in (schema.name, "new"):
        undefined.allocated(result)
    return result


def _as_on_cuda(operator: Any, arguments: dict[str, Any]) -> Any:
    __tracebackhide__ = True
    try:
        if not torch_schema.schema_of(operator).is_random:
            return torch_differences.run(operator, arguments)
        with torch_random.drawing_from(current.call.generator):
            return torch_differences.run(operator, arguments)
    except RuntimeError as error:
        if not isinstance(error, NotImplementedError) and not _ONLY_ON_THE_CPU.search(str(error)):
            raise
        reason = str(error).partition(". ")[0]
    server.refuse(f"{operator.name()}, which torch cannot run on the CPU ({reason})")


def _check_copy_to_host(name: str, arguments: dict[str, Any], on_cuda: bool) -> None:
    __tracebackhide__ = True
    if name == "copy_" and storages.is_cuda(arguments["src"]) and not storages.is_cuda(arguments["self"]):
        torch_flow.check_copy_to_host(arguments["src"])
    if name in ("clone", "_to_copy") and storages.is_cuda(arguments["self"]) and not on_cuda:
        torch_flow.check_copy_to_host(arguments["self"])


def _mark_new(results: list[torch.Tensor], inputs: list[torch.Tensor]) -> None:
    old = [storages.storage_of(each) for each in inputs]
    for result in results:
        if result.layout != torch.strided:
            server.refuse(f"a tensor on cuda whose layout is {result.layout}")
        storage = storages.storage_of(result)
        if not any(storage is each for each in old):
            storages.mark_cuda(result)


def _resize(operator: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    before = args[0].untyped_storage().nbytes()
    result = operator(*args, **kwargs)
    tag = storages.find(args[0])
    if tag is not None and tag.is_cuda and current.call.function in torch_flow.RESIZES:
        undefined.undefine(tag, before)
    return result
