"""The operators that give another result on CUDA than on the CPU, or that take more there."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from . import storages, torch_precision, torch_schema

Arguments = dict[str, Any]


def run(operator: Any, arguments: Arguments) -> Any:
    __tracebackhide__ = True
    return _AS_ON_CUDA.get(torch_schema.schema_of(operator).family, torch_precision.run)(operator, arguments)


def _multiply_matrices(operator: Any, arguments: Arguments) -> torch.Tensor:
    """Only CUDA multiplies into another type."""
    if arguments.get("out_dtype") is None:
        return torch_precision.run(operator, arguments)
    wide = {name: torch_schema.map_tensors(value, torch_precision.widen) for name, value in arguments.items()}
    dtype = wide.pop("out_dtype")
    wide.pop("out", None)
    return _into(arguments.get("out"), torch_schema.call(operator.overloadpacket.default, wide).to(dtype))


def _into(out: torch.Tensor | None, result: torch.Tensor) -> torch.Tensor:
    return result if out is None else out.resize_(result.shape).copy_(result)


def _with_scalars_rounded(operator: Any, arguments: Arguments) -> torch.Tensor:
    """CUDA rounds a tensor with no axes to the type of the other operand, unless it is on the CPU."""
    other = arguments["other"]
    if isinstance(other, torch.Tensor) and other.dim() == 0 and storages.is_cuda(other):
        arguments = {**arguments, "other": other.to(torch.result_type(arguments["self"], other))}
    return torch_precision.run(operator, arguments)


def _divide(operator: Any, arguments: Arguments) -> torch.Tensor:
    """CUDA multiplies by the reciprocal of a number that the CPU gives."""
    dividend, divisor = arguments["self"], arguments["other"]
    if isinstance(divisor, torch.Tensor) and divisor.dim() == 0 and not storages.is_cuda(divisor):
        divisor = divisor.item()
    is_by_number = isinstance(dividend, torch.Tensor) and isinstance(divisor, (int, float)) and divisor != 0
    if not is_by_number or arguments.get("rounding_mode") is not None:
        return _with_scalars_rounded(operator, arguments)
    if torch_schema.schema_of(operator).name == "div_":
        return dividend.mul_(1 / divisor)
    return _into(arguments.get("out"), dividend.mul(1 / divisor))


def _convert(operator: Any, arguments: Arguments) -> torch.Tensor:
    """CUDA saturates a float that is too large for an integer. The CPU gives the least integer."""
    source = arguments.get("src", arguments["self"])
    result = torch_precision.run(operator, arguments)
    if result.dtype in (torch.int32, torch.int64) and isinstance(source, torch.Tensor) and source.is_floating_point():
        wide, most = source.double(), torch.iinfo(result.dtype).max
        result.masked_fill_(wide >= float(most), most)
        if result.dtype == torch.int32 and source.dtype != torch.float64:
            result.masked_fill_(wide.isnan(), 0)
    return result


def _sort(operator: Any, arguments: Arguments) -> Any:
    """CUDA keeps the order of equal elements on all but the shortest axes, whether asked to or not."""
    stable = torch.ops.aten.sort.values_stable if "values" in arguments else torch.ops.aten.sort.stable
    return torch_schema.call(stable, {**arguments, "stable": True})


def _softmax(operator: Any, arguments: Arguments) -> torch.Tensor:
    if arguments.get("half_to_float"):
        arguments = {**arguments, "self": arguments["self"].float(), "half_to_float": False}
    return torch_precision.run(operator, arguments)


def _histogram(operator: Any, arguments: Arguments) -> torch.Tensor:
    values = arguments["self"]
    if values.is_floating_point():
        return torch_precision.run(operator, arguments)
    bins = {name: value for name, value in arguments.items() if name not in ("self", "out")}
    return _into(arguments.get("out"), values.double().histc(**bins).to(values.dtype))


_AS_ON_CUDA: dict[str, Callable[[Any, Arguments], Any]] = {
    **dict.fromkeys(("mm", "bmm", "addmm", "baddbmm"), _multiply_matrices),
    **dict.fromkeys(("_to_copy", "copy"), _convert),
    **dict.fromkeys(("_softmax", "_log_softmax"), _softmax),
    "mul": _with_scalars_rounded,
    "div": _divide,
    "sort": _sort,
    "histc": _histogram,
}
