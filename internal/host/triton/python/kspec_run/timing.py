"""Times, which the emulator cannot measure."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from . import server


def milliseconds() -> float:
    server.note("times: do_bench and events gave 1 ms for everything")
    return 1.0


def do_bench(
    fn: Callable[[], Any], *args: Any, quantiles: Sequence[float] | None = None, return_mode: str = "mean", **kwargs: Any
) -> float | list[float]:
    """Runs the function once, so that its kernels are checked."""
    fn()
    if quantiles is not None and len(quantiles) > 1:
        return [milliseconds()] * len(quantiles)
    return [milliseconds()] if return_mode == "all" else milliseconds()
