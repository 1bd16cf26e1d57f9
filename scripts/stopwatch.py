"""Times Python callables as kspec's CUDA worker times kernels, and with its own gate and pulse kernels."""

import random
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import torch

import cuda_launch

GATE = Path(__file__).resolve().parent.parent / "internal/cuda/worker/gate.ptx"
CLOCK_RATE = 13  # CUdevice_attribute, in kHz
SCRUB_FACTOR = 4
LEAST_CLOCK = 0.75


@dataclass
class Samples:
    nanoseconds: list[int] = field(default_factory=list)
    throttled: int = 0


class Stopwatch:
    """One pair of events serves all: fresh events each add a cost of their own, of up to a microsecond."""

    def __init__(self) -> None:
        cache = torch.cuda.get_device_properties(0).L2_cache_size
        self.scrub = torch.empty(SCRUB_FACTOR * cache // 4, dtype=torch.int32, device="cuda")
        self.start, self.end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        self.rated_khz = cuda_launch.attribute(CLOCK_RATE)
        # The gate waits for the first word. The pulse writes cycles and nanoseconds to the others.
        board = torch.ones(3, dtype=torch.int64).pin_memory()
        self.board = board.numpy()
        self.gate, self.pulse = (
            cuda_launch.bind(cuda_launch.load(GATE.read_bytes(), entry), (1, 1, 1), (1, 1, 1), 1, 0, [words])
            for entry, words in (("gate", board), ("pulse", board[1:]))
        )
        self.pulse()
        self.shuffler = random.Random(1)

    def sample(self, work: Callable[[], object], into: Samples) -> None:
        self.scrub.zero_()
        self.board[0] = 0
        try:
            self.gate()
            self.start.record()
            work()
            self.end.record()
            self.pulse()
        finally:
            self.board[0] = 1
        torch.cuda.synchronize()
        if 1e6 * self.board[1] < LEAST_CLOCK * self.rated_khz * self.board[2]:
            into.throttled += 1
        else:
            into.nanoseconds.append(round(1e6 * self.start.elapsed_time(self.end)))

    def measure(
        self, providers: Mapping[str, Callable[[], object]], turns: int, pinning: Container[str] = ()
    ) -> dict[str, Samples]:
        """Times the providers in shuffled turns, each time with a cold L2 cache.

        Those named in pinning load with evict_last. Writing does not evict such lines, so they are released.
        """
        for work in providers.values():
            work()  # Loading code or allocating would wait for the gate.
            self.sample(work, Samples())
        release_pinned_lines()
        samples = {name: Samples() for name in providers}
        for _ in range(turns):
            for name in self.shuffler.sample(list(providers), len(providers)):
                self.sample(providers[name], samples[name])
                if name in pinning:
                    release_pinned_lines()
        return samples


def release_pinned_lines() -> None:
    cuda_launch.driver().cuCtxResetPersistingL2Cache()  # GPUs before sm_80 have none, and may refuse.
