"""Triton's interpreter skips the compiler, so kspec would never see the kernels of a program that turns it on."""

from __future__ import annotations

from typing import Any, NoReturn

from triton.runtime import interpreter

from . import hooks, server


def _refuse(*args: Any, **kwargs: Any) -> NoReturn:
    __tracebackhide__ = True
    server.refuse("Triton's interpreter, which the program turns on with TRITON_INTERPRET")


def install() -> None:
    hooks.replace(interpreter.InterpretedFunction, "run", _refuse)
    hooks.replace(interpreter.GridExecutor, "__call__", _refuse)
