"""Times, which the emulator cannot measure."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from . import server


def milliseconds() -> float:
    server.note("times: do_bench and events gave 1 ms for everything")
    return 1.0


def do_bench(fn: Callable[[], Any], warmup: float = 0, *args: Any, **kwargs: Any) -> float | list[float]:
    return do_bench_cudagraph(fn, *args, **kwargs)


def do_bench_cudagraph(
    fn: Callable[[], Any],
    rep: float = 0,
    grad_to_none: Sequence[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
    **others: Any,
) -> float | list[float]:
    """Runs the function once, so that its kernels are checked."""
    for tensor in grad_to_none or ():
        tensor.grad = None
    fn()
    if quantiles is not None and len(quantiles) > 1:
        return [milliseconds()] * len(quantiles)
    return [milliseconds()] if return_mode == "all" else milliseconds()
