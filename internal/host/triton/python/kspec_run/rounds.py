"""With --all-configs a test runs in rounds. In round n each autotuner takes its nth configuration."""

from __future__ import annotations

import os
import weakref
from typing import Any

ALL_CONFIGS = bool(os.environ.get("KSPEC_ALL_CONFIGS"))


class Round:
    def __init__(self, number: int) -> None:
        self.number = number
        # The most configurations that an autotuner had.
        self.needed = 1
        self.chosen: list[str] = []


current: Round | None = None
# The autotuners that have chosen, and would not do so again.
tuners: weakref.WeakSet[Any] = weakref.WeakSet()


def start(number: int) -> Round:
    global current
    for tuner in tuners:
        tuner.cache.clear()
    current = Round(number)
    return current
