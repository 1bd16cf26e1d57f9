"""Adapts torch and Triton just after they are imported, so that a program which uses neither pays nothing."""

from __future__ import annotations

import importlib
import importlib.machinery
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

_ADAPTERS = {
    "torch": "kspec_run.torch_setup",
    "triton": "kspec_run.triton_driver",
    "triton.runtime.interpreter": "kspec_run.triton_interpreter",
}


class _Loader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        _adapt(module)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in _ADAPTERS:
            return None
        for finder in sys.meta_path:
            spec = None if finder is self else finder.find_spec(name, path, target)
            if spec is None:
                continue
            # A mere folder of that name has no origin.
            if spec.origin is not None:
                spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
            return spec
        return None


def _adapt(module: ModuleType) -> None:
    from . import server

    try:
        importlib.import_module(_ADAPTERS[module.__name__]).install()
    except (AttributeError, ImportError) as error:
        server.refuse_hook(module.__name__, str(error))


def watch() -> None:
    sys.meta_path.insert(0, _Finder())
