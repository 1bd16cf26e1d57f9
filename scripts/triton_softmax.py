"""Three softmax kernels in Triton: the peers of the shipped warp, tiled and three-pass kernels."""

import torch
import triton
import triton.language as tl


@triton.jit
def tile_kernel(x: tl.tensor, y: tl.tensor, rows: int, cols: int, TILE: tl.constexpr, WIDTH: tl.constexpr) -> None:
    row = tl.program_id(0).to(tl.int64) * TILE + tl.arange(0, TILE)[:, None]
    col = tl.arange(0, WIDTH)[None, :]
    inside = (row < rows) & (col < cols)
    values = tl.load(x + row * cols + col, mask=inside, other=-float("inf")).to(tl.float32)
    exps = tl.exp(values - tl.max(values, 1)[:, None])
    tl.store(y + row * cols + col, exps / tl.sum(exps, 1)[:, None], mask=inside)


@triton.jit
def row_kernel(x: tl.tensor, y: tl.tensor, cols: int, WIDTH: tl.constexpr) -> None:
    start = tl.program_id(0).to(tl.int64) * cols
    col = tl.arange(0, WIDTH)
    values = tl.load(x + start + col, mask=col < cols, other=-float("inf")).to(tl.float32)
    exps = tl.exp(values - tl.max(values, 0))
    tl.store(y + start + col, exps / tl.sum(exps, 0), mask=col < cols)


@triton.jit
def load_chunk(row: tl.tensor, col: tl.tensor, cols: int) -> tl.tensor:
    return tl.load(row + col, mask=col < cols, other=-float("inf")).to(tl.float32)


@triton.jit
def three_pass_kernel(x: tl.tensor, y: tl.tensor, rows: int, cols: int, CHUNK: tl.constexpr) -> None:
    chunk = tl.arange(0, CHUNK)
    for row in range(tl.program_id(0), rows, tl.num_programs(0)):
        start = tl.cast(row, tl.int64) * cols
        top = -float("inf")
        for first in range(0, cols, CHUNK):
            top = tl.maximum(top, tl.max(load_chunk(x + start, first + chunk, cols), 0))
        total = 0.0
        for first in range(0, cols, CHUNK):
            total += tl.sum(tl.exp(load_chunk(x + start, first + chunk, cols) - top), 0)
        for first in range(0, cols, CHUNK):
            exps = tl.exp(load_chunk(x + start, first + chunk, cols) - top)
            tl.store(y + start + first + chunk, exps / total, mask=first + chunk < cols)


def by_row(x: torch.Tensor) -> torch.Tensor:
    y = torch.empty_like(x)
    rows, cols = x.shape
    row_kernel[(rows,)](x, y, cols, WIDTH=triton.next_power_of_2(cols))
    return y


def tiled(x: torch.Tensor) -> torch.Tensor:
    y = torch.empty_like(x)
    rows, cols = x.shape
    tile_kernel[(triton.cdiv(rows, 16),)](x, y, rows, cols, TILE=16, WIDTH=triton.next_power_of_2(cols))
    return y


def three_pass(x: torch.Tensor) -> torch.Tensor:
    y = torch.empty_like(x)
    sms = torch.cuda.get_device_properties(x.device).multi_processor_count
    three_pass_kernel[(sms,)](x, y, *x.shape, CHUNK=4096)
    return y
