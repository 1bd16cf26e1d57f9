"""What kspec knows of each storage that is on the GPU, or holds undefined bytes."""

from __future__ import annotations

import contextlib
import ctypes
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

import torch

from . import server

# The storages that have an address on the GPU, by that. A traceback may keep a tag for longer than its storage.
_addressed: dict[int, Tag] = {}
# Addresses for kspec to free. The garbage collector may run inside a request, so it cannot make one.
_dropped: list[int] = []


class Tag:
    """An attribute of a storage's Python object, which torch keeps for as long as the storage lives."""

    def __init__(self, storage: torch.UntypedStorage) -> None:
        self._storage = weakref.ref(storage)
        self._release: Any = None
        self.is_cuda = False
        self.is_pinned = False
        # The program has seen its address, so any kernel may be handed it in a table of pointers.
        self.is_exposed = False
        # It is the CPU's, from torch.empty, and nothing has been seen to write to it.
        self.is_blank = False
        # For each byte, 0 or kspec's number for why it is undefined. None stands for all 0.
        self.causes: torch.Tensor | None = None
        self.address = 0
        self.size = 0

    def storage(self) -> torch.UntypedStorage:
        storage = self._storage()
        assert storage is not None
        return storage

    def memory(self) -> memoryview:
        storage = self.storage()
        start = torch._C.StorageBase.data_ptr(storage)
        return memoryview((ctypes.c_char * storage.nbytes()).from_address(start)).cast("B")

    def allocate(self) -> int:
        """Returns its address on the GPU, which is a new one if it was resized."""
        size = self.storage().nbytes()
        if size == self.size:
            return self.address
        if self._release is not None:
            self._release()
        free_dropped()
        self.address = server.create("allocate", size=size, site=server.site())
        self.size = size
        self._release = weakref.finalize(self.storage(), _drop, self.address)
        _addressed[self.address] = self
        return self.address


def _drop(address: int) -> None:
    del _addressed[address]
    _dropped.append(address)


def free_dropped() -> None:
    with server.lock:
        if _dropped:
            server.call("free", addresses=[_dropped.pop() for _ in range(len(_dropped))])


def storage_of(tensor: torch.Tensor) -> torch.UntypedStorage | None:
    """Sparse and batched tensors have none."""
    try:
        with torch._C.DisableTorchFunction():
            return tensor.untyped_storage()
    except (RuntimeError, NotImplementedError):
        return None


def find(tensor: torch.Tensor) -> Tag | None:
    return getattr(storage_of(tensor), "_kspec", None)


def tag(storage: Any) -> Tag:
    if not hasattr(storage, "_kspec"):
        storage._kspec = Tag(storage)
    return storage._kspec


def is_cuda(tensor: torch.Tensor) -> bool:
    found = find(tensor)
    return found is not None and found.is_cuda


def mark_cuda(tensor: torch.Tensor) -> None:
    storage = storage_of(tensor)
    if storage is not None and storage.device.type == "cpu":
        tag(storage).is_cuda = True


def address_of(tensor: torch.Tensor) -> int | None:
    """Returns where a kernel finds the tensor, or None if no kernel can reach it."""
    found = find(tensor)
    if found is None or not (found.is_cuda or found.is_pinned):
        return None
    if tensor.numel() == 0:
        return 0
    return found.allocate() + int(tensor.storage_offset()) * tensor.element_size()


def containing(address: int) -> Tag | None:
    return next((each for each in _addressed.copy().values() if 0 <= address - each.address <= each.size), None)


def exposed() -> list[torch.UntypedStorage]:
    """The caller must hold the list while it uses their tags, since the collector may run at any time."""
    alive = (each._storage() for each in _addressed.copy().values() if each.is_exposed)
    return [each for each in alive if each is not None]


def tensors_in(values: Iterable[Any]) -> list[torch.Tensor]:
    """Returns the tensors among arguments or results, and in their lists."""
    found = []
    for value in values:
        if isinstance(value, torch.Tensor):
            found.append(value)
        elif isinstance(value, (list, tuple)):
            found += tensors_in(value)
    return found


@contextlib.contextmanager
def plain_torch() -> Iterator[None]:
    """Shows tensors as what they are, for kspec's own work on them."""
    with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
        yield
