"""Answers what Python asks of a tensor's device, and sends to the CPU what it asks of cuda."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import torch
import torch.utils._device
from torch.overrides import TorchFunctionMode

from . import server, storages, torch_flow, torch_random, undefined
from .torch_context import Call, Calling

CUDA = torch.device("cuda", 0)
_CPU = torch.device("cpu")
_TENSOR: Any = torch.Tensor


class Functions(TorchFunctionMode):
    """torch turns a mode off while it handles a call, so the code below sees tensors as they are."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        __tracebackhide__ = True
        kwargs = kwargs or {}
        if func in _ON_ANY:
            return _ON_ANY[func](func, *args, **kwargs)
        if func in _ON_CUDA and storages.is_cuda(args[0]):
            return _ON_CUDA[func](func, *args, **kwargs)
        if getattr(func, "__name__", "") == "__get__":
            return func(*args)
        return _call(func, *args, **kwargs)


def _names_cuda(device: Any) -> bool | None:
    """Reports whether a device is cuda or the CPU. It is None for any other, and for none."""
    if device is None:
        return None
    device = torch.device("cuda", device) if isinstance(device, int) else torch.device(device)
    if device.type == "cuda" and device.index:
        server.refuse(f"a second GPU ({device})")
    return {"cuda": True, "cpu": False}.get(device.type)


def _device_of(func: Any, kwargs: dict[str, Any]) -> Any:
    default = torch.utils._device.CURRENT_DEVICE
    if kwargs.get("device") is None and default is not None and func in torch.utils._device._device_constructors():
        return default
    return kwargs.get("device")


def _call(func: Any, /, *args: Any, **kwargs: Any) -> Any:
    __tracebackhide__ = True
    to_cuda = _names_cuda(_device_of(func, kwargs))
    if to_cuda:
        kwargs["device"] = _CPU
    generator = kwargs.pop("generator") if isinstance(kwargs.get("generator"), torch_random.CudaGenerator) else None
    is_pinned = kwargs.pop("pin_memory", False)
    has_cuda = any(map(storages.is_cuda, storages.tensors_in((*args, *kwargs.values()))))
    name = getattr(func, "__name__", "").partition(".")[0]
    with Calling(Call(name, to_cuda, has_cuda, generator)):
        result = func(*args, **kwargs)
    if is_pinned:
        storages.tag(result.untyped_storage()).is_pinned = True
    return result


class _Transfer(torch.autograd.Function):
    """A copy between the CPU and cuda, whose gradient goes the other way."""

    @staticmethod
    def forward(ctx: Any, tensor: torch.Tensor, to_cuda: bool) -> torch.Tensor:
        __tracebackhide__ = True
        ctx.to_cuda = to_cuda
        with torch._C.DisableTorchFunction(), Calling(Call("to", to_cuda)):
            return tensor.clone()

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> tuple[torch.Tensor, None]:
        return _Transfer.apply(grads[0], not ctx.to_cuda), None


def _moved(tensor: torch.Tensor, to_cuda: bool | None) -> torch.Tensor:
    __tracebackhide__ = True
    if to_cuda is None or to_cuda == storages.is_cuda(tensor):
        return tensor
    return _Transfer.apply(tensor, to_cuda)


def _to(func: Any, tensor: torch.Tensor, *args: Any, **kwargs: Any) -> torch.Tensor:
    __tracebackhide__ = True
    target = args[0] if args else kwargs.get("device", kwargs.get("other"))
    if isinstance(target, torch.Tensor):
        return func(_moved(tensor, None if target.is_meta else storages.is_cuda(target)), *args, **kwargs)
    to_cuda = None if isinstance(target, (torch.dtype, type)) else _names_cuda(target)
    if to_cuda is None:
        return func(tensor, *args, **kwargs)
    kwargs.pop("device", None)
    return func(_moved(tensor, to_cuda), _CPU, *args[1:], **kwargs)


def _cuda(func: Any, tensor: torch.Tensor, device: Any = None, non_blocking: bool = False, **kwargs: Any) -> torch.Tensor:
    return _to(_TENSOR.to, tensor, CUDA if device is None else device, **kwargs)


def _cpu(func: Any, tensor: torch.Tensor, **kwargs: Any) -> torch.Tensor:
    __tracebackhide__ = True
    return func(_moved(tensor, False), **kwargs)


def _from_data(func: Any, /, *args: Any, **kwargs: Any) -> torch.Tensor:
    """Makes a tensor where its data is, since it may share that memory, and then moves it."""
    __tracebackhide__ = True
    # torch reads the tensors of a list where no mode sees it.
    with storages.plain_torch():
        for tensor in storages.tensors_in(each for each in (*args, *kwargs.values()) if isinstance(each, (list, tuple))):
            undefined.check_read(tensor, f"torch's {func.__name__}")
    to_cuda = _names_cuda(_device_of(func, kwargs))
    if to_cuda is None and func is _TENSOR.new_tensor:
        to_cuda = storages.is_cuda(args[0])
    if to_cuda is None:
        return _call(func, *args, **kwargs)
    is_leaf = kwargs.pop("requires_grad", False)
    kwargs.pop("pin_memory", None)
    result = _moved(func(*args, **{**kwargs, "device": _CPU}), to_cuda)
    return result.detach().requires_grad_() if is_leaf else result


def _new(func: Any, /, *args: Any, **kwargs: Any) -> torch.Tensor:
    result = _call(func, *args, **kwargs)
    storages.mark_cuda(result)
    return result


def _data_ptr(func: Any, tensor: torch.Tensor) -> int:
    address = storages.address_of(tensor)
    if address is None:
        return func(tensor)
    # Triton asks only for its alignment, in a function that it generates.
    if sys._getframe(2).f_code.co_name != "dynamic_func":
        storages.tag(tensor.untyped_storage()).is_exposed = True
    return address


def _pin_memory(func: Any, tensor: torch.Tensor, *args: Any, **kwargs: Any) -> torch.Tensor:
    pinned = tensor.clone()
    storages.tag(pinned.untyped_storage()).is_pinned = True
    return pinned


def _numpy(func: Any, tensor: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
    if storages.is_cuda(tensor):
        raise TypeError("can't convert cuda:0 device type tensor to numpy. Use Tensor.cpu() first.")
    tag = storages.find(tensor)
    if tag is not None:
        # Kernels write to pinned memory, so no copy has looked at it.
        if tag.is_pinned:
            _check_shown(tensor)
        tag.causes, tag.is_blank = None, False  # NumPy's writes cannot be seen.
    return func(tensor, *args, **kwargs)


def _tensor_numpy(func: Any, tensor: torch.Tensor, *, force: bool = False) -> Any:
    return _numpy(func, _moved(tensor, False) if force else tensor, force=force)


def _tolist(func: Any, tensor: torch.Tensor) -> Any:
    __tracebackhide__ = True
    with storages.plain_torch():
        undefined.check_read(tensor, "torch's tolist")
    return func(tensor)


def _repr(func: Any, tensor: torch.Tensor, **kwargs: Any) -> str:
    __tracebackhide__ = True
    _check_shown(tensor)
    return f"{func(tensor, **kwargs)[:-1]}, device='cuda:0')"


def _format(func: Any, tensor: torch.Tensor, format_spec: str) -> str:
    __tracebackhide__ = True
    if tensor.dim() == 0 or format_spec:
        return _call(func, tensor, format_spec)
    return _repr(_TENSOR.__repr__, tensor)


def _check_shown(tensor: torch.Tensor) -> None:
    __tracebackhide__ = True
    # pytest shows the tensors of a test that has failed already.
    if undefined.may_be(tensor) and not server.caller_is(("_pytest", "reprlib", "pprint")):
        with storages.plain_torch():
            torch_flow.check_copy_to_host(tensor)


def _type(func: Any, tensor: torch.Tensor, dtype: Any = None, non_blocking: bool = False) -> Any:
    """The type may also be a class such as torch.cuda.HalfTensor, or its name."""
    __tracebackhide__ = True
    if dtype is None:
        return func(tensor).replace("torch.", "torch.cuda.") if storages.is_cuda(tensor) else func(tensor)
    if isinstance(dtype, torch.dtype):
        return func(tensor, dtype)
    name = dtype if isinstance(dtype, str) else f"{dtype.__module__}.{dtype.__name__}"
    return func(_moved(tensor, ".cuda." in name), name.replace(".cuda.", "."))


def _deepcopy(func: Any, tensor: torch.Tensor, memo: dict[int, Any]) -> torch.Tensor:
    with storages.plain_torch():
        copy = func(tensor, memo)
        undefined.assign(copy, undefined.causes_of(tensor))
    for each in storages.tensors_in([copy, copy.grad]):
        storages.mark_cuda(each)
    return copy


def _device(func: Any, /, *args: Any, **kwargs: Any) -> torch.device:
    is_index = len(args) == 1 and isinstance(args[0], int)
    return func("cuda", *args) if is_index else func(*args, **kwargs)


def _unchanged(func: Any, /, *args: Any, **kwargs: Any) -> Any:
    return func(*args, **kwargs)


def _answer(value: object) -> Callable[..., Any]:
    return lambda *args, **kwargs: value


_ON_ANY: dict[Any, Callable[..., Any]] = {
    torch.device: _device,
    torch._C._nn._parse_to: _unchanged,
    torch.tensor: _from_data,
    torch.as_tensor: _from_data,
    torch.asarray: _from_data,
    _TENSOR.new_tensor: _from_data,
    _TENSOR.to: _to,
    _TENSOR.cuda: _cuda,
    _TENSOR.type_as: lambda func, tensor, other: _to(_TENSOR.to, tensor, other),
    _TENSOR.type: _type,
    _TENSOR.data_ptr: _data_ptr,
    _TENSOR.pin_memory: _pin_memory,
    _TENSOR.is_pinned: lambda func, tensor, *args: getattr(storages.find(tensor), "is_pinned", False),
    _TENSOR.numpy: _tensor_numpy,
    _TENSOR.__array__: _numpy,
    _TENSOR.tolist: _tolist,
}

_ON_CUDA: dict[Any, Callable[..., Any]] = {
    _TENSOR.device.__get__: _answer(CUDA),
    _TENSOR.is_cuda.__get__: _answer(True),
    _TENSOR.is_cpu.__get__: _answer(False),
    _TENSOR.get_device: _answer(0),
    _TENSOR.record_stream: _answer(None),
    _TENSOR.cpu: _cpu,
    _TENSOR.new: _new,
    _TENSOR.__repr__: _repr,
    _TENSOR.__format__: _format,
    _TENSOR.__deepcopy__: _deepcopy,
    _TENSOR.__dlpack__: lambda *args, **kwargs: server.refuse("handing a tensor on cuda to another library by DLPack"),
}
