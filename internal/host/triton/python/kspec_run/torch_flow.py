"""How undefined elements pass through torch's operators.

An operator that copies or selects elements takes their undefinedness along. Any other reads its inputs, which is a fault
if an element is undefined, and defines what it writes.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from . import storages, torch_schema, undefined
from .torch_context import current
from .torch_schema import Schema

ALLOCATES = {"empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided"}
RESIZES = {"resize_", "resize_as_", "_resize_output_"}
# These look at no element of any tensor.
READS_NOTHING = ALLOCATES | {
    "zeros_like", "ones_like", "full_like", "rand_like", "randn_like", "randint_like", "new_zeros", "new_ones", "new_full",
    "_new_zeros_with_same_feature_meta", "_unsafe_view", "unsafe_split", "unsafe_split_with_sizes", "is_same_size",
    "_has_same_storage_numel", "is_set_to", "zero", "_foreach_zero", "uniform", "random", "exponential", "cauchy",
    "log_normal", "geometric",
}  # fmt: skip
OVERWRITES_SELF = {"fill_", "normal_", "bernoulli_", "_foreach_copy_"}
# These ignore `self` when beta is 0.
SCALES_SELF = {"addmm", "addbmm", "baddbmm", "addmv", "addr"}
MOVES = {
    "clone", "_to_copy", "copy", "cat", "stack", "index", "_unsafe_index", "index_select", "gather", "take", "embedding",
    "masked_select", "where", "masked_fill", "masked_scatter", "index_put", "_index_put_impl", "index_copy", "index_fill",
    "scatter", "put", "tril", "triu", "flip", "roll", "repeat", "constant_pad_nd", "slice_scatter", "select_scatter",
    "slice_backward", "select_backward", "diag_embed", "diagonal_scatter", "narrow_copy",
}  # fmt: skip
# The arguments of those whose elements are moved. The other tensors are indices and masks.
_MOVED = {"self", "src", "source", "values", "value", "other", "tensors", "weight", "grad_output"}


def run(operator: Any, arguments: dict[str, Any], execute: Callable[[], Any]) -> Any:
    """Executes an operator, some of whose tensors may have undefined elements."""
    __tracebackhide__ = True
    schema = torch_schema.schema_of(operator)
    moves = schema.family in MOVES and not arguments.get("accumulate") and "reduce" not in arguments
    unread = _MOVED.union(schema.outs) if moves else _unread(schema, arguments)
    for tensor in storages.tensors_in(value for name, value in arguments.items() if name not in unread):
        undefined.check_read(tensor, f"torch's {current.call.function.strip('_') or schema.name}")
    result = execute()
    if moves:
        _carry(operator, arguments, result)
        return result
    for tensor in storages.tensors_in(arguments.get(name) for name in schema.written):
        undefined.define(tensor)
    return result


def _unread(schema: Schema, arguments: dict[str, Any]) -> set[str]:
    if schema.family in READS_NOTHING:
        return set(arguments)
    if schema.name in OVERWRITES_SELF or (schema.family in SCALES_SELF and arguments.get("beta") == 0):
        return {"self", *schema.outs}
    if schema.name == "convolution_backward":
        # torch.nn.grad passes an empty tensor for the one whose shape alone matters.
        return {name for name, is_needed in zip(("weight", "input"), arguments["output_mask"]) if not is_needed}
    return set(schema.outs)


def _carry(operator: Any, arguments: dict[str, Any], result: torch.Tensor) -> None:
    """Runs the operator again, on the causes in place of the elements."""
    schema = torch_schema.schema_of(operator)
    if schema.name in ("clone", "_to_copy", "copy_"):
        undefined.assign(result, undefined.causes_of(arguments.get("src", arguments["self"])))
        return
    causes = dict(arguments)
    for name in _MOVED.intersection(arguments):
        is_number = not storages.tensors_in([arguments[name]])
        causes[name] = 0 if is_number else torch_schema.map_tensors(arguments[name], undefined.causes_of)
    for name in schema.outs:
        causes[name] = torch.empty(0, dtype=torch.int16)
    undefined.assign(result, torch_schema.call(operator, causes))


def check_copy_to_host(source: torch.Tensor) -> None:
    __tracebackhide__ = True
    if undefined.may_be(source):
        undefined.report(undefined.causes_of(source), "a copy to the CPU", only_copied=True)
