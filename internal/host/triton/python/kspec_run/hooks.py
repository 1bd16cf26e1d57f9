"""Changes to torch and Triton. Each raises AttributeError if its target is gone, which ends the run as not judged."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any


def replace(owner: object, name: str, value: object) -> None:
    getattr(owner, name)
    setattr(owner, name, value)


def wrap(owner: object, name: str, wrapper: Callable[..., Any]) -> None:
    """Has calls go to the wrapper, with the original function before their arguments."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        return wrapper(original, *args, **kwargs)

    setattr(owner, name, wrapped)


def returning(value: object) -> Callable[..., Any]:
    return lambda *args, **kwargs: value
