"""The undefined bytes of tensors, between launches. It is all called with kspec's torch modes off."""

from __future__ import annotations

from typing import Any

import torch

from . import server, storages
from .storages import Tag

# The cause of bytes that nothing wrote, and no kernel has seen. kspec numbers the others.
UNWRITTEN = 1
# Such bytes hold NaN in every float type, so they cannot pass for the result that the memory held before.
POISON = 0xFF


def _causes(tag: Tag) -> torch.Tensor:
    """Returns the storage's causes, fitted to its size."""
    size = tag.storage().nbytes()
    # Inference mode would forbid later changes.
    with torch.inference_mode(False):
        if tag.causes is None:
            tag.causes = torch.zeros(size, dtype=torch.int16)
        elif len(tag.causes) != size:
            tag.causes = torch.nn.functional.pad(tag.causes, (0, size - len(tag.causes)))
        elif not tag.causes.is_contiguous():
            tag.causes = tag.causes.contiguous()
    return tag.causes


def _bytes_of(tensor: torch.Tensor, tag: Tag) -> torch.Tensor:
    """Returns a view of the causes, in the tensor's shape with one more axis for an element's bytes."""
    size = tensor.element_size()
    strides = [stride * size for stride in tensor.stride()]
    return _causes(tag).as_strided((*tensor.shape, size), (*strides, 1), int(tensor.storage_offset()) * size)


def may_be(tensor: torch.Tensor) -> bool:
    tag = storages.find(tensor)
    return tag is not None and tag.causes is not None


def causes_of(tensor: torch.Tensor) -> torch.Tensor:
    """Returns a cause for each element."""
    tag = storages.find(tensor)
    if tag is None or tag.causes is None or tensor.numel() == 0:
        return torch.zeros(tensor.shape, dtype=torch.int16)
    return _bytes_of(tensor, tag).amax(-1)


def assign(tensor: torch.Tensor, causes: torch.Tensor) -> None:
    if not causes.any():
        define(tensor)
        return
    _bytes_of(tensor, storages.tag(tensor.untyped_storage())).copy_(causes.unsqueeze(-1))


def define(tensor: torch.Tensor) -> None:
    tag = storages.find(tensor)
    if tag is None or tag.causes is None or tensor.numel() == 0:
        return
    if tensor.is_contiguous() and tensor.nbytes == tag.storage().nbytes():
        tag.causes = None
    else:
        _bytes_of(tensor, tag).zero_()


def undefine(tag: Tag, start: int = 0) -> None:
    """Makes a storage's bytes unwritten, from start to the end."""
    storage = tag.storage()
    if storage.nbytes() <= start:
        return
    _as_bytes(tag)[start:] = POISON
    if start == 0:
        tag.causes = torch.tensor(UNWRITTEN, dtype=torch.int16).expand(storage.nbytes())
    else:
        _causes(tag)[start:] = UNWRITTEN


def _as_bytes(tag: Tag) -> torch.Tensor:
    return torch.empty(0, dtype=torch.uint8, device="cpu").set_(tag.storage())


def allocated(tensor: torch.Tensor) -> None:
    """Takes a result of torch.empty. The CPU's are only marked, since code that we cannot see may fill them."""
    storage = storages.storage_of(tensor)
    if storage is None or storage.device.type != "cpu":
        return
    tag = storages.tag(storage)
    if tag.is_cuda:
        undefine(tag)
    elif storage.nbytes():
        _as_bytes(tag).fill_(POISON)
        tag.is_blank = True


def written(tensor: torch.Tensor) -> None:
    tag = storages.find(tensor)
    if tag is not None:
        tag.is_blank = False


def reaches_the_gpu(tag: Tag | None) -> None:
    if tag is not None and tag.is_blank:
        tag.is_blank = False
        if _as_bytes(tag).eq(POISON).all():
            undefine(tag)


def check_storage_copied(tag: Tag) -> None:
    __tracebackhide__ = True
    if tag.causes is not None:
        report(causes_of(_as_bytes(tag)), "torch.save", only_copied=True)


def report(causes: torch.Tensor, reader: str, only_copied: bool = False) -> None:
    """Tells kspec that elements with these causes have reached the user. It raises if that is a fault."""
    __tracebackhide__ = True
    if not causes.any():
        return
    elements: list[dict[str, Any]] = []
    for cause in causes[causes != 0].unique().tolist():
        matches = causes == cause
        first = int(matches.flatten().to(torch.uint8).argmax())
        elements.append({"cause": cause, "first": first, "count": int(matches.sum())})
    answer = server.call(
        "observe", elements=elements, shape=causes.shape, reader=reader, onlyCopied=only_copied, site=server.site()
    )
    server.raise_faults(answer)


def check_read(tensor: torch.Tensor, reader: str) -> None:
    __tracebackhide__ = True
    if may_be(tensor):
        report(causes_of(tensor), reader)


def to_runs(tag: Tag) -> bytes:
    """Returns pairs of int64, which are a cause and the number of bytes in a row that have it."""
    if tag.causes is None:
        return b""
    if tag.causes.stride(0) == 0:
        runs = torch.tensor([int(tag.causes[0]), min(len(tag.causes), tag.size)])
    else:
        causes, counts = torch.unique_consecutive(_causes(tag), return_counts=True)
        runs = torch.stack([causes.long(), counts], 1)
    return bytes(storages.tag(runs.untyped_storage()).memory())


def from_runs(tag: Tag, runs: bytearray) -> None:
    if not runs:
        tag.causes = None
        return
    with torch.inference_mode(False):
        causes, counts = torch.frombuffer(runs, dtype=torch.int64).view(-1, 2).unbind(1)
        tag.causes = causes.to(torch.int16).repeat_interleave(counts)
