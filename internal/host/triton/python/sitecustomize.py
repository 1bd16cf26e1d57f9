"""Python imports this at its start, because `kspec run` has put this folder first on PYTHONPATH."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys

from kspec_run import imports


def _run_the_hidden_sitecustomize() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    elsewhere = [folder for folder in sys.path if os.path.abspath(folder) != here]
    spec = importlib.machinery.PathFinder.find_spec(__name__, elsewhere)
    if spec is not None and spec.loader is not None:
        sys.modules[__name__] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


imports.watch()
_run_the_hidden_sitecustomize()
