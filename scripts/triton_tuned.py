"""Softmax in Triton, compiled for one shape, with the settings among which to tune."""

import functools
from collections.abc import Callable

import torch
import triton
import triton.language as tl

WARPS = (1, 2, 4, 8, 16, 32)


@triton.jit
def whole_rows(
    x: tl.tensor, y: tl.tensor, ROWS: tl.constexpr, COLS: tl.constexpr, TILE: tl.constexpr, WIDTH: tl.constexpr
) -> None:
    start = tl.program_id(0).to(tl.int64) * (TILE * COLS)
    row, col = tl.arange(0, TILE)[:, None], tl.arange(0, WIDTH)[None, :]
    inside = col < COLS
    if ROWS % TILE != 0:
        inside = inside & (tl.program_id(0) * TILE + row < ROWS)
    values = tl.load(x + start + (row * COLS + col), mask=inside, other=-float("inf")).to(tl.float32)
    exps = tl.exp(values - tl.max(values, 1)[:, None])
    tl.store(y + start + (row * COLS + col), exps * (1 / tl.sum(exps, 1))[:, None], mask=inside)


@triton.jit
def two_passes(x: tl.tensor, y: tl.tensor, COLS: tl.constexpr, CHUNK: tl.constexpr) -> None:
    start = tl.program_id(0).to(tl.int64) * COLS
    top, total = -float("inf"), 0.0
    for first in range(0, COLS, CHUNK):
        col = first + tl.arange(0, CHUNK)
        values = tl.load(x + start + col, mask=col < COLS, other=-float("inf")).to(tl.float32)
        higher = tl.maximum(top, tl.max(values, 0))
        total = total * tl.exp(top - higher) + tl.sum(tl.exp(values - higher), 0)
        top = higher
    for first in range(0, COLS, CHUNK):
        col = first + tl.arange(0, CHUNK)
        values = tl.load(x + start + col, mask=col < COLS).to(tl.float32)
        tl.store(y + start + col, tl.exp(values - top) * (1 / total), mask=col < COLS)


def candidates(x: torch.Tensor, y: torch.Tensor) -> dict[str, Callable[[], object]]:
    """Returns a launch for each setting, by its description."""
    rows, cols = x.shape
    width = triton.next_power_of_2(cols)
    launches: dict[str, Callable[[], object]] = {}
    least_tile = max(32 // width, 1)
    for tile in (least_tile << power for power in range(8)):
        if tile > least_tile and (tile >= 2 * rows or tile * width > 4096):
            break
        for warps in WARPS:
            each = tile * width / (32 * warps)
            if (4 <= each <= 64 or 1 <= each < 4 and warps == 1) and (tile == 1 or warps <= 8):
                launch = whole_rows[(triton.cdiv(rows, tile),)]
                name = f"whole rows, tile {tile}, {warps} warps"
                launches[name] = functools.partial(launch, x, y, rows, cols, tile, width, num_warps=warps)
    if cols > 16384:
        for chunk, warps in ((2048, 8), (4096, 16), (8192, 16), (8192, 32), (16384, 32), (32768, 32)):
            name = f"two passes, chunk {chunk}, {warps} warps"
            launches[name] = functools.partial(two_passes[(rows,)], x, y, cols, chunk, num_warps=warps)
    return launches
