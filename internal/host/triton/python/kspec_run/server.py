"""Requests to kspec, and the exceptions that its answers become. Package triton of kspec has the other end."""

from __future__ import annotations

import functools
import json
import os
import sys
import threading
import traceback
from types import FrameType
from typing import Any, NoReturn

from .channel import Blob, Channel


class KernelFault(RuntimeError):
    """kspec found a fault."""


class NotJudged(RuntimeError):
    """kspec cannot run something that the program needs."""


# What was raised since the test began. The code under test may have caught it.
raised: list[KernelFault | NotJudged] = []
# Held over several requests that belong together.
lock = threading.RLock()

_FRAMEWORKS = ("kspec_run", "torch", "triton", "contextlib", "copy", "importlib")
_channel: Channel | None = None
_has_state = False
_is_bad_fork = False


def exchange(request: str, fields: dict[str, Any], *blobs: Blob) -> tuple[dict[str, Any], list[bytearray]]:
    """Sends a request, and returns the fields and the blobs of its answer."""
    __tracebackhide__ = True
    global _channel
    with lock:
        _channel = _channel or Channel()
        answer = _channel.ask(request, [json.dumps(fields).encode(), *blobs])
    if answer.name == "refused":
        _raise(NotJudged(answer.blobs[0].decode(errors="replace")))
    return json.loads(answer.blobs[0]), answer.blobs[1:]


def call(request: str, *blobs: Blob, **fields: Any) -> dict[str, Any]:
    __tracebackhide__ = True
    return exchange(request, fields, *blobs)[0]


def create(request: str, *blobs: Blob, **fields: Any) -> int:
    """Asks for something that lives in this process's GPU, and returns its handle."""
    global _has_state
    if _is_bad_fork:
        raise RuntimeError("Cannot re-initialize CUDA in forked subprocess. Use the 'spawn' start method.")
    _has_state = True
    return int(call(request, *blobs, **fields)["handle"])


def raise_faults(answer: dict[str, Any]) -> None:
    __tracebackhide__ = True
    if answer["faults"]:
        _raise(KernelFault(answer["faults"]))


def refuse(what: str, at: dict[str, Any] | None = None) -> NoReturn:
    __tracebackhide__ = True
    call("refuse", what=what, site=at or site())
    raise AssertionError("kspec did not refuse")


def refuse_hook(package: str, detail: str) -> NoReturn:
    version = getattr(sys.modules[package], "__version__", "")
    refuse(f"{package} {version}, whose hooks are not those that kspec knows ({detail})")


def note(text: str) -> None:
    """Has kspec say, once, what it left out."""
    call("note", text=text)


@functools.cache
def device() -> dict[str, Any]:
    return call("device")


def site() -> dict[str, Any]:
    """Returns the innermost line of the user's Python."""
    frame = _caller()
    return {"file": frame.f_code.co_filename, "line": frame.f_lineno} if frame else {}


def site_of(error: BaseException) -> dict[str, Any]:
    """Returns the innermost line of the user's Python that an exception passed."""
    found = {}
    for frame, line in traceback.walk_tb(error.__traceback__):
        if _package_of(frame) not in _FRAMEWORKS:
            found = {"file": frame.f_code.co_filename, "line": line}
    return found


def caller_is(packages: tuple[str, ...]) -> bool:
    frame = _caller()
    return frame is not None and _package_of(frame) in packages


def _caller() -> FrameType | None:
    frame: FrameType | None = sys._getframe()
    while frame is not None and _package_of(frame) in _FRAMEWORKS:
        frame = frame.f_back
    return frame


def _package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", "")).partition(".")[0]


def _raise(error: KernelFault | NotJudged) -> NoReturn:
    __tracebackhide__ = True
    raised.append(error)
    raise error


def _leave_the_parent() -> None:
    global _channel, _is_bad_fork, lock
    lock = threading.RLock()
    if _channel is not None:
        _channel.close()
    _channel = None
    _is_bad_fork = _has_state


os.register_at_fork(after_in_child=_leave_the_parent)
