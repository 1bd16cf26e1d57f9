"""Times the emulator beside Triton's interpreter, on the same kernels and the same cores.

    go test -c -o emu.test ./internal/emu
    taskset -c 0,1 python scripts/time_interpreter.py emu.test
"""

import os

os.environ["TRITON_INTERPRET"] = "1"

import re
import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import torch
import triton
import triton.language as tl

ROWS, COLS, BLOCK = 1823, 781, 1024


# The emulator's benchmark runs the PTX of these two, the second with TILE 4.
@triton.jit
def softmax_row(x: tl.tensor, y: tl.tensor, cols: int, BLOCK: tl.constexpr) -> None:
    at = tl.program_id(0).to(tl.int64) * cols + tl.arange(0, BLOCK)
    live = tl.arange(0, BLOCK) < cols
    v = tl.load(x + at, mask=live, other=-float("inf")).to(tl.float32)
    e = tl.exp(v - tl.max(v, 0))
    tl.store(y + at, e / tl.sum(e, 0), mask=live)


@triton.jit
def softmax_tile(x: tl.tensor, y: tl.tensor, rows: int, cols: int, TILE: tl.constexpr, BLOCK: tl.constexpr) -> None:
    r = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    c = tl.arange(0, BLOCK)[None, :]
    live = (r < rows) & (c < cols)
    v = tl.load(x + r * cols + c, mask=live, other=-float("inf")).to(tl.float32)
    e = tl.exp(v - tl.max(v, 1)[:, None])
    tl.store(y + r * cols + c, e / tl.sum(e, 1)[:, None], mask=live)


def interpreter_ms(launch: Callable[[torch.Tensor, torch.Tensor], object]) -> float:
    x = torch.randn(ROWS, COLS)
    y = torch.empty_like(x)
    seconds = statistics.median(timeit.repeat(lambda: launch(x, y), number=1, repeat=3))
    torch.testing.assert_close(y, x.softmax(-1))
    return 1e3 * seconds


def emulator_ms(binary: Path) -> dict[str, float]:
    command = [str(binary.resolve()), "-test.run=^$", "-test.bench=BenchmarkSoftmax", "-test.benchtime=21x"]
    package = Path(__file__).resolve().parent.parent / "internal" / "emu"
    output = subprocess.run(command, cwd=package, check=True, capture_output=True, text=True).stdout
    return {name: float(ms) for name, ms in re.findall(r"BenchmarkSoftmax/([a-z]+)\S*\s+\d+\s+([\d.]+) ms", output)}


def main() -> None:
    ours = emulator_ms(Path(sys.argv[1]))

    def report(title: str, name: str, theirs: float) -> None:
        print(f"{title}: interpreter {theirs:.0f} ms, emulator {ours[name]:.1f} ms, {theirs / ours[name]:.1f} times")

    def tiled(tile: int) -> float:
        return interpreter_ms(lambda x, y: softmax_tile[(triton.cdiv(ROWS, tile),)](x, y, ROWS, COLS, tile, BLOCK))

    report("row", "row", interpreter_ms(lambda x, y: softmax_row[(ROWS,)](x, y, COLS, BLOCK)))
    for tile in (4, 16):
        report(f"tile, interpreted with TILE {tile}", "tile", tiled(tile))


if __name__ == "__main__":
    main()
