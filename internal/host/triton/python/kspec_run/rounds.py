"""With --all-configs a test runs in rounds. In round n each autotuner takes its nth configuration."""

from __future__ import annotations

import os
import weakref
from typing import Any, NoReturn

from . import server

ALL_CONFIGS = bool(os.environ.get("KSPEC_ALL_CONFIGS"))


class Round:
    def __init__(self, number: int) -> None:
        self.number = number
        # The most configurations that an autotuner had.
        self.needed = 1
        self.chosen: list[str] = []
        # The kernels that were tuned in this round, and in the one before.
        self.tuned: set[str] = set()
        self.tuned_before: set[str] = current.tuned if current and number else set()


current: Round | None = None
# The autotuners that have chosen, and would not do so again.
tuners: weakref.WeakSet[Any] = weakref.WeakSet()


def start(number: int) -> Round:
    global current
    for tuner in tuners:
        if isinstance(tuner.cache, dict):
            tuner.cache.clear()
    current = Round(number)
    return current


def check_all_were_tuned() -> None:
    __tracebackhide__ = True
    for kernel in sorted(current.tuned_before - current.tuned) if current else ():
        refuse_for(kernel)


def refuse_for(kernel: str) -> NoReturn:
    __tracebackhide__ = True
    server.refuse(f"--all-configs for {kernel}, whose chosen configuration is kept where kspec cannot forget it")
