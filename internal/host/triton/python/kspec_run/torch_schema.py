"""An operator's arguments by name."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch


class Schema:
    def __init__(self, operator: Any) -> None:
        arguments = operator._schema.arguments
        self.name: str = operator._schema.name.partition("::")[2]
        # One name for an operator and its in-place form.
        self.family = self.name.removesuffix("_")
        self.names: list[str] = [each.name for each in arguments]
        self.written: list[str] = [each.name for each in arguments if each.alias_info and each.alias_info.is_write]
        self.outs = [each.name for each in arguments if each.kwarg_only and each.name in self.written]
        self.is_random = torch.Tag.nondeterministic_seeded in operator.tags
        self.is_pointwise = torch.Tag.pointwise in operator.tags
        self.only_views = operator.is_view or torch.Tag.inplace_view in operator.tags

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        return dict(zip(self.names, args), **kwargs)


@functools.cache
def schema_of(operator: Any) -> Schema:
    return Schema(operator)


def call(operator: Any, arguments: dict[str, Any]) -> Any:
    """Calls an operator with arguments by name. Those that can go by position do, since `self` cannot go by name."""
    __tracebackhide__ = True
    rest = dict(arguments)
    positional = []
    for each in operator._schema.arguments:
        if each.kwarg_only or each.name not in rest:
            break
        positional.append(rest.pop(each.name))
    return operator(*positional, **rest)


def map_tensors(value: Any, change: Callable[[torch.Tensor], Any]) -> Any:
    if isinstance(value, torch.Tensor):
        return change(value)
    if type(value) in (list, tuple):
        return type(value)(map_tensors(each, change) for each in value)
    return value
