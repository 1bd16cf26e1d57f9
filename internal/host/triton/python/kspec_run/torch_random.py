"""Generators on cuda. As CUDA's, their state is a seed and an offset, which kernels with Philox read and advance.

The numbers that torch draws from them are the CPU's, so they differ from a GPU's.
"""

from __future__ import annotations

import contextlib
import secrets
import struct
from collections.abc import Iterator
from typing import Any

import torch

from . import hooks, storages

_STATE = struct.Struct("<QQ")
_CpuGenerator = torch.Generator


class CudaGenerator(torch.Generator):
    """It is also one of the CPU's, only so that torch takes it for an argument."""

    device = torch.device("cuda", 0)

    def __init__(self) -> None:
        self.manual_seed(0)

    def manual_seed(self, seed: int) -> CudaGenerator:
        self._seed = int(seed) % 2**64
        super().manual_seed(self._seed)
        self._offset = 0
        return self

    def seed(self) -> int:
        return self.manual_seed(secrets.randbits(53)).initial_seed()

    def initial_seed(self) -> int:
        return self._seed

    def get_offset(self) -> int:
        return self._offset

    def set_offset(self, offset: int) -> CudaGenerator:
        self._offset = offset
        return self

    def get_state(self) -> torch.Tensor:
        return torch.tensor(list(_STATE.pack(self._seed, self._offset)), dtype=torch.uint8, device="cpu")

    def set_state(self, state: torch.Tensor) -> CudaGenerator:
        self._seed, self._offset = _STATE.unpack(bytes(state.tolist()))
        return self


default = CudaGenerator()


@contextlib.contextmanager
def drawing_from(generator: CudaGenerator | None) -> Iterator[None]:
    """Lends the CPU's generator to one operator on cuda."""
    generator = generator or default
    with storages.plain_torch():
        saved = torch.default_generator.get_state()
    offset = generator.get_offset()
    torch.default_generator.manual_seed(hash((generator.initial_seed(), offset)) % 2**63)
    generator.set_offset(offset + 4)
    try:
        yield
    finally:
        torch.default_generator.set_state(saved)


class _EitherGenerator(type):
    def __call__(cls, device: Any = "cpu") -> Any:
        return CudaGenerator() if torch.device(device).type == "cuda" else _CpuGenerator(device)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, _CpuGenerator)


class Generator(metaclass=_EitherGenerator):
    """Stands for torch.Generator."""


def install() -> None:
    hooks.replace(torch, "Generator", Generator)
    hooks.replace(torch.cuda, "default_generators", (default,))
    functions = {
        "manual_seed": default.manual_seed,
        "manual_seed_all": default.manual_seed,
        "seed": default.seed,
        "seed_all": default.seed,
        "initial_seed": default.initial_seed,
        "get_rng_state": lambda device="cuda": default.get_state(),
        "get_rng_state_all": lambda: [default.get_state()],
        "set_rng_state": lambda new_state, device="cuda": default.set_state(new_state),
        "set_rng_state_all": lambda new_states: default.set_state(*new_states),
    }
    for name, function in functions.items():
        hooks.replace(torch.cuda, name, function)
        hooks.replace(torch.cuda.random, name, function)
