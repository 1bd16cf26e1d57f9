"""A program that fails for want of something in one of our stand-ins, or of a real GPU, is not at fault."""

from __future__ import annotations

import contextlib
import re
import sys
from collections.abc import Callable
from typing import Any

from . import hooks, server


class Lacking(AttributeError):
    """It is harmless if the program catches it, as hasattr does."""


class StandIn:
    stands_for = ""

    def __getattr__(self, name: str) -> Any:
        __tracebackhide__ = True
        raise Lacking(f"{name} of {self.stands_for}, which kspec does not know")


# What torch says where it finds out that there is no GPU after all.
_NO_GPU = re.compile(
    r"not compiled with CUDA|without ATen_cuda|not linked with support for cuda|'torch\._C' has no attribute '_cud"
    r"|no NVIDIA driver|No CUDA GPUs|no CUDA-capable device|CUDA driver version|on non-CUDA tensor|CUDA profiling"
)


def excuse(error: BaseException | None) -> None:
    """Has a test or a script count as not judged, if the lack of a real GPU led to the exception that ended it."""
    while error is not None and not isinstance(error, Lacking) and not _NO_GPU.search(str(error)):
        error = error.__cause__ or error.__context__
    if error is None or isinstance(error, server.NotJudged):
        return
    what = str(error) if isinstance(error, Lacking) else f"what needs a real GPU ({str(error).partition('. ')[0]})"
    with contextlib.suppress(server.NotJudged):
        server.refuse(what, server.site_of(error))


def _excepthook(show: Callable[..., None], kind: type, error: BaseException, traceback: Any) -> None:
    excuse(error)
    show(kind, error, traceback)


hooks.wrap(sys, "excepthook", _excepthook)
