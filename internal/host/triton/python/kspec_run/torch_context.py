"""What a call from Python asked for, for the operators that it leads to."""

from __future__ import annotations

import threading
from typing import Any


class _Call(threading.local):
    # Whether it names cuda, or the CPU, as its device. None if it names neither.
    to_cuda: bool | None = None
    # Whether it has a tensor on cuda. What torch makes from nothing on the way then belongs there too.
    has_cuda = False
    generator: Any = None


current = _Call()


class Asking:
    """Sets the current call within a `with`."""

    def __init__(self, to_cuda: bool | None, has_cuda: bool = False, generator: Any = None) -> None:
        self._other = (to_cuda, has_cuda, generator)

    def _swap(self, *exception: object) -> None:
        previous = (current.to_cuda, current.has_cuda, current.generator)
        current.to_cuda, current.has_cuda, current.generator = self._other
        self._other = previous

    def __enter__(self) -> None:
        self._swap()

    __exit__ = _swap
