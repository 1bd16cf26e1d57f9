"""Checks the shipped `fast` softmax, then times it beside torch.softmax and a copy of the same bytes.

    go run ./kernels/internal/plan > plan.json
    python scripts/time_softmax.py plan.json

Prints a Markdown table of median microseconds. Exits 1 if `fast` is wrong, or is slower than
torch.softmax at any shape.
"""

import argparse
import json
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch

import cuda_launch

KERNELS = Path(__file__).resolve().parent.parent / "kernels"

# (atol, rtol) against float64. The 16-bit types get their own rounding and little more.
TOLERANCES = {torch.float16: (2.0**-24, 5e-4), torch.bfloat16: (0.0, 4e-3), torch.float32: (0.0, 1e-5)}
CHECKED_AT_ONCE = 1 << 26  # elements


@dataclass(frozen=True)
class Launch:
    """One entry of the plan."""

    dtype: str
    rows: int
    cols: int
    file: str
    grid: int
    block: list[int]
    cluster: int
    shared: int

    def bind(self, x: torch.Tensor, y: torch.Tensor) -> Callable[[], None]:
        ptx = (KERNELS / self.file).read_text()
        (entry,) = re.findall(r"\.entry (\w+)", ptx)
        function = cuda_launch.load(ptx.encode(), entry)
        args: list[torch.Tensor | int] = [x, y, self.rows, self.cols]
        return cuda_launch.bind(function, (self.grid, 1, 1), (*self.block, 1), self.cluster, self.shared, args)


def is_softmax(x: torch.Tensor, y: torch.Tensor) -> bool:
    atol, rtol = TOLERANCES[x.dtype]
    rows = max(CHECKED_AT_ONCE // x.shape[1], 1)
    return all(
        torch.allclose(got.double(), torch.softmax(part.double(), 1), rtol=rtol, atol=atol)
        for part, got in zip(x.split(rows), y.split(rows), strict=True)
    )


def measure(launch: Launch, samples: int) -> dict[str, float]:
    x = torch.randn(launch.rows, launch.cols, dtype=getattr(torch, launch.dtype), device="cuda")
    y = torch.full_like(x, torch.nan)
    fast = launch.bind(x, y)
    fast()
    if not is_softmax(x, y):
        sys.exit(f"fast is wrong at {launch.rows}x{launch.cols} {launch.dtype}")
    if x.nbytes > 256 << 20:
        samples = max(samples // 10, 1)  # Long kernels vary little.
    providers: dict[str, Callable[[], object]] = {
        "fast": fast,
        "torch": lambda: torch.softmax(x, 1),
        "copy": lambda: y.copy_(x),
    }
    return cuda_launch.median_microseconds(providers, samples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("plan", type=Path, help="what `go run ./kernels/internal/plan` printed")
    parser.add_argument("--samples", type=int, default=200, help="for each provider; a tenth for tensors over 256 MiB")
    args = parser.parse_args()

    plan = json.loads(args.plan.read_text(encoding="utf-8-sig"))
    gpu = torch.cuda.get_device_properties(0)
    arch, sms = 10 * gpu.major + gpu.minor, gpu.multi_processor_count
    if (arch, sms) != (plan["device"]["arch"], plan["device"]["sms"]):
        parser.error(f"the plan is for another GPU; make it with -arch {arch} -sms {sms} and this GPU's -shared")

    torch.manual_seed(1)
    print(f"{gpu.name}, torch {torch.__version__}\n")
    print("| dtype | shape | fast | torch.softmax | copy | fast / torch | fast / copy |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    slower = []
    for launch in (Launch(**fields) for fields in plan["launches"]):
        times = measure(launch, args.samples)
        fast, peer, copy = times["fast"], times["torch"], times["copy"]
        case = f"{launch.dtype} | {launch.rows}x{launch.cols}"
        print(f"| {case} | {fast:.2f} | {peer:.2f} | {copy:.2f} | {fast / peer:.2f} | {fast / copy:.2f} |", flush=True)
        if fast > peer:
            slower.append(case.replace(" |", ""))
    if slower:
        sys.exit("fast is slower than torch.softmax at " + ", ".join(slower))


if __name__ == "__main__":
    main()
