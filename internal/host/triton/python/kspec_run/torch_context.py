"""What a call from Python asked for, for the operators that it leads to."""

from __future__ import annotations

import threading
from typing import Any, NamedTuple


class Call(NamedTuple):
    # It is empty where torch's own code is the caller, as in a backward pass.
    function: str = ""
    # Whether it names cuda, or the CPU, as its device. None if it names neither.
    to_cuda: bool | None = None
    # Whether it has a tensor on cuda. What torch makes from nothing on the way then belongs there too.
    has_cuda: bool = False
    generator: Any = None


class _Current(threading.local):
    call = Call()


current = _Current()


class Calling:
    """Sets the current call within a `with`."""

    def __init__(self, call: Call) -> None:
        self._other = call

    def __enter__(self) -> None:
        current.call, self._other = self._other, current.call

    def __exit__(self, *exception: object) -> None:
        current.call = self._other
