"""A program that fails for want of something in one of our stand-ins is not at fault."""

from __future__ import annotations

import contextlib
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


def excuse(error: BaseException | None) -> None:
    """Has a test or a script count as not judged, if a stand-in led to the exception that ended it."""
    while error is not None and not isinstance(error, Lacking):
        error = error.__cause__ or error.__context__
    if error is not None:
        with contextlib.suppress(server.NotJudged):
            server.refuse(str(error))


def _excepthook(show: Callable[..., None], kind: type, error: BaseException, traceback: Any) -> None:
    excuse(error)
    show(kind, error, traceback)


hooks.wrap(sys, "excepthook", _excepthook)
