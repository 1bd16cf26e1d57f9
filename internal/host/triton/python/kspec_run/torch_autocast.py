"""Autocast on cuda. torch's own casts only real CUDA tensors, so we replace it for each operator that has one."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable
from typing import Any

import torch

from . import hooks, storages, torch_library, torch_schema

KEY = torch._C.DispatchKey.AutocastCUDA

# These run in autocast's type.
_NARROWED = {
    "linear", "matmul", "mm", "mv", "bmm", "addmm", "addmv", "addr", "addbmm", "baddbmm", "einsum", "chain_matmul",
    "linalg_multi_dot", "linalg_vecdot", "prelu", "scaled_dot_product_attention", "_scaled_dot_product_flash_attention",
}  # fmt: skip
# These run in their widest input's type. All others run in float32.
_PROMOTED = {
    "addcdiv", "addcmul", "atan2", "bilinear", "cross", "dot", "vdot", "tensordot", "grid_sampler", "index_put",
    "scatter_add",
}  # fmt: skip


def _is_cast(tensor: torch.Tensor) -> bool:
    return tensor.is_floating_point() and tensor.dtype != torch.float64 and storages.is_cuda(tensor)


def _type_for(name: str, inputs: list[torch.Tensor]) -> torch.dtype:
    narrow = torch.get_autocast_dtype("cuda")
    if name in _NARROWED or "conv" in name or name.endswith("_cell"):
        return narrow
    if name in _PROMOTED and all(each.dtype == narrow for each in inputs if _is_cast(each)):
        return narrow
    return torch.float32


def _run(operator: Any, /, *args: Any, **kwargs: Any) -> Any:
    with torch._C._ExcludeDispatchKeyGuard(torch._C.DispatchKeySet(KEY)), torch._C.DisableTorchFunction():
        dtype = _type_for(torch_schema.schema_of(operator).name, storages.tensors_in(args))
        cast = torch_schema.map_tensors(args, lambda tensor: tensor.to(dtype) if _is_cast(tensor) else tensor)
        return operator(*cast, **kwargs)


@functools.cache
def _register() -> torch.library.Library:
    """The cache keeps the library alive."""
    library = torch.library.Library("aten", "IMPL", "AutocastCUDA")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # It warns of each replacement.
        for name in torch._C._dispatch_get_registrations_for_dispatch_key("AutocastCUDA"):
            if name.startswith("aten::"):
                operator = torch_library.operator_named(name)
                library.impl(operator, functools.partial(_run, operator))
    return library


def _set_enabled(set_enabled: Callable[..., None], *args: Any) -> None:
    if args in (("cuda", True), (True,)):
        _register()
        # A CUDA tensor would bring this key. Turning autocast off excludes it, which wins.
        torch._C._dispatch_tls_set_dispatch_key_included(KEY, True)
    set_enabled(*args)


def install() -> None:
    hooks.wrap(torch, "set_autocast_enabled", _set_enabled)
