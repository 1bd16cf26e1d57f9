"""Autotuning with no clock: the first configuration that fits the GPU wins."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

from triton.runtime.autotuner import Autotuner

from . import hooks, rounds, server

_LOSES = [math.inf] * 3


def _init(init: Callable[..., None], tuner: Any, *args: Any, **kwargs: Any) -> None:
    init(tuner, *args, **kwargs)
    hooks.wrap(tuner, "run", functools.partial(_run, tuner))


def _run(tuner: Any, run: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """A subclass may take its choice from a file, and never tune."""
    __tracebackhide__ = True
    kernel = run(*args, **kwargs)
    if len(tuner.configs) > 1 and tuner not in rounds.tuners:
        if rounds.ALL_CONFIGS:
            rounds.refuse_for(tuner.base_fn.__name__)
        _note_the_others(tuner)
    return kernel


def _note_the_others(tuner: Any) -> None:
    server.note(f"all but one configuration of the autotuned {tuner.base_fn.__name__}; --all-configs checks each")


def _prune_configs(prune: Callable[..., Any], tuner: Any, kwargs: dict[str, Any]) -> list[Any]:
    """Each tuning starts here."""
    configs = list(prune(tuner, kwargs))
    tuner.kspec_has_winner = False
    if len(configs) > 1 and not rounds.ALL_CONFIGS:
        _note_the_others(tuner)
    rounds.tuners.add(tuner)
    if rounds.current is None or not configs:
        return configs
    rounds.current.tuned.add(tuner.base_fn.__name__)
    rounds.current.needed = max(rounds.current.needed, len(configs))
    first = rounds.current.number % len(configs)
    return configs[first:] + configs[:first]


def _run_once(call: Callable[[], Any], quantiles: Any) -> list[float]:
    __tracebackhide__ = True
    call()
    return [1.0] * 3


def _bench(bench: Callable[..., Any], tuner: Any, *args: Any, config: Any, **meta: Any) -> list[float]:
    __tracebackhide__ = True
    has_winner = getattr(tuner, "kspec_has_winner", False)
    # A script cannot be run in rounds, so all its configurations are launched now.
    if has_winner and (rounds.current is not None or not rounds.ALL_CONFIGS):
        return _LOSES
    described = f"{tuner.base_fn.__name__} with {config}"
    tuner.do_bench = _run_once
    try:
        times = bench(tuner, *args, config=config, **meta)
    except server.KernelFault as fault:
        fault.args = (f"{fault}\nThe autotuner ran {described}",)
        raise
    if has_winner:
        server.note(f"the results of all but one configuration of {tuner.base_fn.__name__}; pytest would check each")
    if has_winner or math.isinf(times[0]):
        return _LOSES
    tuner.kspec_has_winner = True
    if rounds.current is not None:
        rounds.current.chosen.append(described)
    return list(times)


def _tune_afresh(tuner: Any, key: Any, configs: Any, tune: Callable[[], None]) -> bool:
    tune()
    return False


def install() -> None:
    hooks.wrap(Autotuner, "__init__", _init)
    hooks.wrap(Autotuner, "prune_configs", _prune_configs)
    hooks.wrap(Autotuner, "_bench", _bench)
    hooks.replace(Autotuner, "check_disk_cache", _tune_afresh)
