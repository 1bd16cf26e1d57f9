"""What Python does with a storage itself, which passes through neither of torch's modes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from . import hooks, storages, undefined


def _on_cuda(storage: Any) -> storages.Tag | None:
    return storages.tag(storage) if hasattr(storage, "_kspec") and storages.tag(storage).is_cuda else None


def _data_ptr(data_ptr: Callable[[Any], int], storage: Any) -> int:
    tag = _on_cuda(storage)
    if tag is None or storage.nbytes() == 0:
        return data_ptr(storage)
    tag.is_exposed = True
    return tag.allocate()


def _resize(resize: Callable[[Any, int], Any], storage: Any, size: int) -> Any:
    before, tag = storage.nbytes(), _on_cuda(storage)
    resize(storage, size)
    if tag is not None:
        with storages.plain_torch():
            undefined.undefine(tag, before)
    return storage


def _location_saved(storage: Any) -> str | None:
    __tracebackhide__ = True
    tag = _on_cuda(storage)
    if tag is None:
        return None
    with storages.plain_torch():
        undefined.check_storage_copied(tag)
    return "cuda:0"


def _load_at(storage: Any, location: str) -> Any:
    if not location.startswith("cuda"):
        return None
    storages.tag(storage).is_cuda = True
    return storage


def install() -> None:
    hooks.wrap(torch.UntypedStorage, "data_ptr", _data_ptr)
    hooks.wrap(torch.UntypedStorage, "resize_", _resize)
    torch.serialization.register_package(0, _location_saved, _load_at)
