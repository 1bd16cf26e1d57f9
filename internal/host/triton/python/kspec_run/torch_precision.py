"""Computes in a wider type where the CPU's operators lose more to rounding than CUDA's.

CUDA's compute in float32 on 16-bit tensors and round once, and they add long rows as trees.
"""

from __future__ import annotations

import functools
from typing import Any

import torch

from . import storages, torch_flow, torch_schema
from .torch_schema import Schema

_NARROW = (torch.float16, torch.bfloat16)
# Of the elementwise operators only these round early on the CPU: they round a number to the tensor's type.
_ROUNDS_NUMBERS = {"add", "sub", "rsub", "addcmul", "addcdiv", "lerp", "pow", "softplus", "softplus_backward"}
# After their first result these return statistics, which CUDA keeps in float32.
_HAS_STATISTICS = {
    "native_layer_norm", "native_batch_norm", "_native_batch_norm_legit", "_native_batch_norm_legit_no_training",
    "_batch_norm_with_update", "_batch_norm_no_update", "_weight_norm_interface",
    "_scaled_dot_product_flash_attention_for_cpu",
}  # fmt: skip
# These take 16-bit and float32 tensors together. To any other that is an error, or a promotion.
_MIXES_TYPES = _HAS_STATISTICS | {
    "native_layer_norm_backward", "native_batch_norm_backward", "batch_norm_backward", "_weight_norm_interface_backward",
    "_scaled_dot_product_flash_attention_for_cpu_backward",
}  # fmt: skip
# The CPU adds the terms of these one after another, so even float32 is too narrow.
_ADDS_IN_TURN = {
    "_softmax", "_log_softmax", "_softmax_backward_data", "_log_softmax_backward_data", "linalg_vector_norm",
    "native_layer_norm_backward", "native_group_norm_backward",
}  # fmt: skip
_KEEPS_BITS = torch_flow.MOVES | torch_flow.READS_NOTHING | {"fill", "_local_scalar_dense", "_foreach_copy", "equal"}


def run(operator: Any, arguments: dict[str, Any]) -> Any:
    __tracebackhide__ = True
    schema = torch_schema.schema_of(operator)
    narrow = _narrow_type(schema, arguments)
    if narrow is None:
        return torch_schema.call(operator, arguments)
    if _accumulates(schema, arguments):
        return _widened(operator, arguments, narrow)
    try:
        return torch_schema.call(operator, arguments)
    except RuntimeError as error:
        if "not implemented for" not in str(error):
            raise
    return _widened(operator, arguments, narrow)


def _narrow_type(schema: Schema, arguments: dict[str, Any]) -> torch.dtype | None:
    """Returns the type of an operator's inputs and results, if they have one that may be too narrow."""
    types = [each.dtype for each in storages.tensors_in(arguments.values()) if each.is_floating_point()]
    if not types or arguments.get("dtype") not in (None, types[0]):
        return None
    if types[0] not in _NARROW:
        return torch.float32 if set(types) == {torch.float32} and schema.family in _ADDS_IN_TURN else None
    return types[0] if len(set(types)) == 1 or schema.family in _MIXES_TYPES else None


def _accumulates(schema: Schema, arguments: dict[str, Any]) -> bool:
    if schema.is_pointwise:
        return schema.family in _ROUNDS_NUMBERS
    if schema.is_random:
        return schema.family in _HAS_STATISTICS or schema.family in _MIXES_TYPES
    return schema.family not in _KEEPS_BITS or bool(arguments.get("accumulate"))


def _widened(operator: Any, arguments: dict[str, Any], narrow: torch.dtype) -> Any:
    schema = torch_schema.schema_of(operator)
    wider = torch.float64 if narrow == torch.float32 else torch.float32
    convert = functools.partial(widen, to=wider)
    wide = {name: torch_schema.map_tensors(value, convert) for name, value in arguments.items()}
    wide.update({name: wider for name, value in arguments.items() if value is narrow})
    result = torch_schema.call(operator, wide)
    originals = storages.tensors_in(arguments.get(name) for name in schema.written)
    copies = storages.tensors_in(wide.get(name) for name in schema.written)
    for original, copy in zip(originals, copies):
        if original.shape != copy.shape:
            original.resize_(copy.shape)
        original.copy_(copy)
    written = {id(copy): original for original, copy in zip(originals, copies)}

    def round_once(tensor: torch.Tensor) -> torch.Tensor:
        if id(tensor) in written:
            return written[id(tensor)]
        return tensor.to(narrow) if tensor.dtype == wider else tensor

    if schema.family in _HAS_STATISTICS:
        return (round_once(result[0]), *result[1:])
    return torch_schema.map_tensors(result, round_once)


def widen(tensor: torch.Tensor, to: torch.dtype = torch.float32) -> torch.Tensor:
    return tensor.to(to) if tensor.dtype in (*_NARROW, torch.float32) else tensor
