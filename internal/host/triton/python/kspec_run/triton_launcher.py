"""Launches a compiled kernel: sends the storages that it can reach, and takes back those that it wrote."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator
from typing import Any

import torch
from triton.runtime import _allocation

from . import server, storages, undefined
from .storages import Tag

# How many arguments come between the grid and the kernel's own. The last three are the metadata for hooks, and the hooks.
_LEADING = 6


class Launcher:
    # The text of each stage of the compiler.
    compiled: dict[str, Any]

    def __init__(self, source: Any, metadata: Any) -> None:
        self._signature = source.signature
        self._metadata = metadata
        self._kernel: int | None = None

    def __call__(self, x: int, y: int, z: int, *rest: Any) -> None:
        __tracebackhide__ = True
        if len(rest) != _LEADING + len(self._signature):
            server.refuse_hook("triton", "its launcher is given other arguments")
        stream, _, _, for_hooks, enter_hook, exit_hook = rest[:_LEADING]
        grid = [operator.index(extent) for extent in (x, y, z)]
        scratch = self._scratch(math.prod(grid), stream)
        if enter_hook is not None:
            enter_hook(for_hooks)
        if math.prod(grid) > 0:
            with storages.plain_torch(), server.lock:
                self._launch(grid, rest[_LEADING:], scratch)
        if exit_hook is not None:
            exit_hook(for_hooks)

    def _scratch(self, blocks: int, stream: int) -> Any:
        size = blocks * self._metadata.num_ctas * self._metadata.global_scratch_size
        if size == 0:
            return None
        # It is a plain function until Triton 3.5.
        allocator = _allocation._allocator if callable(_allocation._allocator) else _allocation._allocator.get()
        return allocator(size, self._metadata.global_scratch_align, stream)

    def _load(self) -> int:
        __tracebackhide__ = True
        if self._kernel is None:
            metadata = {name: getattr(self._metadata, name, None) for name in _METADATA}
            source = self.compiled.get("source", "").encode()
            self._kernel = server.create("load", self.compiled["cubin"], source, **metadata)
        return self._kernel

    def _launch(self, grid: list[int], values: tuple[Any, ...], scratch: Any) -> None:
        __tracebackhide__ = True
        kernel = self._load()
        packer = _Packer()
        arguments: list[dict[str, Any]] = []
        for (name, kind), value in zip(self._signature.items(), values):
            arguments += packer.pack(name, kind, value)
        arguments += packer.pack("the allocator's scratch", "*i8", scratch)
        exposed = storages.exposed()
        tags = {tag.allocate(): tag for tag in (*map(storages.tag, exposed), *packer.tags)}
        storages.free_dropped()
        for tag in packer.tags:
            undefined.reaches_the_gpu(tag)
        for address, tag in tags.items():
            server.call("store", tag.memory(), undefined.to_runs(tag), address=address)
        answer = server.call("launch", kernel=kernel, grid=grid, arguments=arguments, site=server.site())
        for address in answer["changed"]:
            _fetch(tags[address])
        server.raise_faults(answer)


_METADATA = ("name", "num_warps", "num_ctas", "shared", "launch_cooperative_grid", "tensordesc_meta")


def _fetch(tag: Tag) -> None:
    _, (data, runs) = server.exchange("fetch", {"address": tag.address})
    tag.memory()[:] = data
    undefined.from_runs(tag, runs)


class _Packer:
    """Describes arguments for kspec, and collects their storages."""

    def __init__(self) -> None:
        self.tags: list[Tag] = []

    def pack(self, name: str, kind: Any, value: Any) -> Iterator[dict[str, Any]]:
        if isinstance(kind, tuple):
            for i, (part_kind, part) in enumerate(zip(kind, value)):
                yield from self.pack(f"{name}.{i}", part_kind, part)
        elif kind.startswith("*"):
            yield {"name": str(name), "type": kind, **self._pointer(name, value)}
        elif kind.startswith("tensordesc"):
            padding = getattr(value, "padding", "zero")
            descriptor = {"shape": list(value.shape), "strides": list(value.strides), "padding": padding}
            yield {"name": str(name), "type": kind, "descriptor": descriptor, **self._pointer(name, value.base)}
        elif kind != "constexpr":
            number = float(value) if "f" in kind else operator.index(value)
            yield {"name": str(name), "type": kind, "number": str(number)}

    def _pointer(self, name: str, value: Any) -> dict[str, Any]:
        if value is None:
            return {"address": 0}
        if isinstance(value, torch.Tensor):
            address = storages.address_of(value) if value.numel() else 0
            tag = storages.find(value)
            view = {"itemSize": value.element_size(), "shape": value.shape, "strides": value.stride()}
        else:
            with torch._C._EnableTorchFunction():
                address = value if isinstance(value, int) else value.data_ptr()
            tag = storages.containing(address)
            view = None
        if address == 0:
            return {"address": 0}
        if address is None or tag is None:
            raise ValueError(f"Pointer argument ({name}) cannot be accessed from Triton (cpu tensor?)")
        self.tags.append(tag)
        return {"address": address, "view": view}
