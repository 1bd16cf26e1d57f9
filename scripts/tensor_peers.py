"""Times the shipped tensor-core kernels beside torch.matmul and scaled_dot_product_attention, with one timer.

    python scripts/tensor_peers.py --json out/tensor-cores.json

It needs a Hopper GPU. Each provider is checked against float32 before and after it is timed. Exits 1 if one is wrong.
"""

import argparse
import functools
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

import cuda_launch
from peers import SEED, Provider, case_of, exit_status, measurement, save, shipped
from stopwatch import Stopwatch

# m, n and k.
MATMULS = [(2048, 2048, 2048), (4096, 4096, 4096), (8192, 8192, 8192), (8192, 8192, 512), (5000, 3000, 1000)]
# batch, heads, queries and keys, and dim.
ATTENTIONS = [(16, 32, 1024, 64), (4, 32, 4096, 64), (16, 16, 1024, 128), (4, 16, 4096, 128)]
# The norm of an output's error may be this many roundings of the norm of its values.
ROUNDINGS = 2


@dataclass(frozen=True)
class Problem:
    op: str
    shape: str
    causal: bool
    # Each leaves its result in output, unless it returns one.
    providers: dict[str, Provider]
    output: torch.Tensor
    want: torch.Tensor


def name_of(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def matmul(dtype: torch.dtype, m: int, n: int, k: int) -> Problem:
    """Launches as kernels.MatmulNT does."""
    a, b, y = (torch.randn(shape, dtype=dtype, device="cuda") for shape in ((m, k), (n, k), (m, n)))
    cluster, sms = 2, torch.cuda.get_device_properties(0).multi_processor_count
    blocks = min(math.ceil(m / (128 * cluster)) * math.ceil(n / 256), sms // cluster) * cluster
    maps = [cuda_launch.tensor_map(matrix, rows, 64) for matrix, rows in ((a, 128), (b, 256 // cluster), (y, 64))]
    file = f"matmul_hopper-{name_of(dtype)}-cluster{cluster}.ptx"
    providers = {
        "kspec": shipped(file, (blocks, 1, 1), (288, 1, 1), cluster, 226 << 10, [*maps, m, n, k]),
        "torch": Provider(functools.partial(torch.matmul, a, b.T, out=y)),
    }
    return Problem("matmul_nt", f"{m}x{n}x{k}", False, providers, y, a.float() @ b.float().T)


def attention(dtype: torch.dtype, causal: bool, batch: int, heads: int, length: int, dim: int) -> Problem:
    """Launches as kernels.Attention does."""
    q, k, v, y = torch.randn(4, batch, heads, length, dim, dtype=dtype, device="cuda")
    grid, args = (batch * heads * math.ceil(length / 128), 1, 1), [q, k, v, y, 1, length, length, dim**-0.5, causal]
    default = functools.partial(scaled_dot_product_attention, q, k, v, is_causal=causal)

    def flash() -> torch.Tensor:
        with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
            return default()

    file = f"attention-{name_of(dtype)}-dim{dim}.ptx"
    providers = {
        "kspec": shipped(file, grid, (128, 1, 1), 1, 256 * dim * q.itemsize, args),
        "torch": Provider(default),
        "torch-flash": Provider(flash),
    }
    with sdpa_kernel(SDPBackend.MATH):
        want = [scaled_dot_product_attention(*one, is_causal=causal) for one in torch.stack((q, k, v), 1).float()]
    shape = f"{batch}x{heads}x{heads}x{length}x{dim}x{length}"
    return Problem("attention", shape, causal, providers, y, torch.stack(want))


def is_right(provider: Provider, problem: Problem) -> bool:
    problem.output.fill_(torch.nan)
    returned = provider.run()
    output = returned if isinstance(returned, torch.Tensor) else problem.output
    error = (output.float() - problem.want).norm() / problem.want.norm()
    return bool(error <= ROUNDINGS * torch.finfo(output.dtype).eps / 2)


def measure(watch: Stopwatch, problem: Problem, turns: int) -> dict[str, Any]:
    right = {name: is_right(provider, problem) for name, provider in problem.providers.items()}
    samples = watch.measure({name: provider.run for name, provider in problem.providers.items()}, turns)
    measured = [
        measurement(name, provider, samples[name], right[name] and is_right(provider, problem))
        for name, provider in problem.providers.items()
    ]
    axes = {"dtype": name_of(problem.output.dtype), "shape": problem.shape}
    return case_of(problem.op, axes | ({"causal": "1"} if problem.causal else {}), {"providers": measured})


def problems() -> list[Callable[[], Problem]]:
    dtype = torch.bfloat16
    matmuls = [functools.partial(matmul, dtype, *sizes) for sizes in MATMULS]
    attentions = [functools.partial(attention, dtype, causal, *size) for causal in (False, True) for size in ATTENTIONS]
    return [*matmuls, *attentions]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--json", type=Path, required=True, help="where to write the results")
    parser.add_argument("--samples", type=int, default=50, help="for each provider")
    args = parser.parse_args()
    torch.manual_seed(SEED)
    watch = Stopwatch()
    cases = []
    for make in problems():
        cases.append(measure(watch, make(), args.samples))
        print(cases[-1]["name"], cases[-1]["status"], cases[-1]["reason"], file=sys.stderr)
        save(args.json, cases)
    sys.exit(exit_status(cases))


if __name__ == "__main__":
    main()
