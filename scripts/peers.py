"""Times shipped softmax kernels beside torch.softmax, tuned Triton, torch.compile and a copy, with one timer.

    python scripts/peers.py --json out/peers.json
    kspec report out/peers.json --png out/peers.png

Each provider is checked against float64 before and after it is timed. Exits 1 if one is wrong.
"""

import argparse
import functools
import hashlib
import json
import math
import multiprocessing
import os
import random
import re
import shlex
import statistics
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import torch._inductor.config
import triton

import cuda_launch
import triton_tuned
from stopwatch import Samples, Stopwatch

ROOT = Path(__file__).resolve().parent.parent
SHAPES = {
    "ladder": [f"4096x{1 << power}" for power in range(5, 15)],
    "table": ["4096x128", "4096x4096", "4096x65536", "8x131072", "1048576x33", "1x1048576", "64x2097152"],
}
# (atol, rtol) against float64. The 16-bit types get one unit in the last place.
TOLERANCES = {"float16": (2.0**-24, 2.0**-10), "bfloat16": (0.0, 2.0**-7), "float32": (0.0, 1e-5)}
CHECKED_AT_ONCE = 1 << 26  # elements
MEMORY_CLOCK_RATE, MEMORY_BUS_WIDTH, SHARED_PER_BLOCK = 36, 37, 97  # CUdevice_attribute
SEED = 1
DRAWN_SHAPES, LONGEST_POWER, MOST_BYTES = 60, 22, 1 << 30


@dataclass(frozen=True)
class Problem:
    dtype: str
    shape: str

    def empty(self) -> torch.Tensor:
        return torch.empty([int(n) for n in self.shape.split("x")], dtype=getattr(torch, self.dtype), device="cuda")


@dataclass(frozen=True)
class Provider:
    """run leaves its result in the problem's output, unless it allocates one and returns that."""

    run: Callable[[], Any]
    detail: str = ""
    source_hash: str = ""


def drawn_shapes(dtype: str, seed: int) -> list[str]:
    """Draws rows and columns log-uniformly, and drops a tensor that is too large."""
    generator, shapes = random.Random(seed), set[str]()
    while len(shapes) < DRAWN_SHAPES:
        rows, cols = (round(2 ** generator.uniform(0, LONGEST_POWER)) for _ in range(2))
        if rows * cols * getattr(torch, dtype).itemsize <= MOST_BYTES:
            shapes.add(f"{rows}x{cols}")
    return sorted(shapes, key=lambda shape: [int(n) for n in reversed(shape.split("x"))])


def compiled_softmax() -> Callable[[torch.Tensor], torch.Tensor]:
    torch.compiler.reset()
    return torch.compile(lambda x: torch.softmax(x, 1), dynamic=False)


def fill_caches(problem: Problem) -> None:
    x, y = problem.empty().zero_(), problem.empty()
    for launch in triton_tuned.candidates(x, y).values():
        launch()
    del y, launch
    compiled_softmax()(x)
    del x
    torch.cuda.empty_cache()


def compile_all(problems: list[Problem], jobs: int) -> None:
    """Compiles in several processes. It must come before this one starts CUDA, which does not survive a fork."""
    # What torch.compile tunes while the processes share the GPU must not be kept.
    torch._inductor.config.autotune_local_cache = False
    torch._inductor.config.compile_threads = 1
    with ProcessPoolExecutor(min(jobs, len(problems)), multiprocessing.get_context("fork")) as pool:
        list(pool.map(fill_caches, problems))


def describe_gpu() -> dict[str, Any]:
    gpu = torch.cuda.get_device_properties(0)
    return {
        "id": "cuda:0",
        "model": gpu.name,
        "driver": cuda_launch.driver_version(),
        "arch": 10 * gpu.major + gpu.minor,
        "sms": gpu.multi_processor_count,
        "shared_per_block": cuda_launch.attribute(SHARED_PER_BLOCK),
        "memory": gpu.total_memory,
    }


def shipped(file: str, *launch: Any) -> Provider:
    """Binds a file of kernels/ptx to a launch, as cuda_launch.bind takes it."""
    ptx = (ROOT / "kernels/ptx" / file).read_bytes()
    function = cuda_launch.load(ptx, re.findall(r"\.entry (\w+)", ptx.decode())[0])
    return Provider(cuda_launch.bind(function, *launch), Path(file).stem, hashlib.sha256(ptx).hexdigest()[:16])


def planned(args: argparse.Namespace, problem: Problem, x: torch.Tensor, y: torch.Tensor) -> dict[str, Provider]:
    question = {"device": describe_gpu(), "dtype": problem.dtype, "shape": problem.shape, "kernels": args.kernel}
    answer = subprocess.check_output(shlex.split(args.planner), input=json.dumps(question), text=True, cwd=ROOT)
    providers = {}
    for plan in json.loads(answer):
        grid, block = (plan["grid"], 1, 1), (*plan["block"], 1)
        scratch = [torch.zeros(size, dtype=torch.uint8, device="cuda") for size in plan["scratch"]]
        launch = grid, block, plan["cluster"], plan["shared"], [x, y, *plan["sizes"], *scratch], plan["cooperative"]
        providers[plan["kernel"]] = shipped(Path(plan["file"]).name, *launch)
    return providers


def tuned_triton(watch: Stopwatch, x: torch.Tensor, y: torch.Tensor, turns: int) -> Provider:
    """Keeps the best four of a short trial, then the best of a longer one."""
    launches = triton_tuned.candidates(x, y)
    for kept, trial in ((4, max(turns // 10, 3)), (1, turns // 2)):
        samples = watch.measure(launches, trial)
        ranked = sorted((statistics.median(s.nanoseconds or [math.inf]), name) for name, s in samples.items())
        launches = {name: launches[name] for _, name in ranked[:kept]}
    name, launch = launches.popitem()
    return Provider(launch, name)


def is_right(provider: Provider, problem: Problem, x: torch.Tensor, y: torch.Tensor) -> bool:
    y.fill_(torch.nan)
    returned = provider.run()
    output = returned if isinstance(returned, torch.Tensor) else y
    atol, rtol = TOLERANCES[problem.dtype]
    rows = max(CHECKED_AT_ONCE // x.shape[1], 1)
    return all(
        torch.allclose(got.double(), torch.softmax(part.double(), 1), rtol=rtol, atol=atol)
        for part, got in zip(x.split(rows), output.split(rows), strict=True)
    )


def measurement(name: str, provider: Provider, samples: Samples, right: bool) -> dict[str, Any]:
    entry = {"provider": name, "status": "pass", "detail": provider.detail, "source_hash": provider.source_hash}
    if not right:
        return entry | {"status": "fail", "reason": "its output differs from the reference"}
    if not samples.nanoseconds:
        return entry | {"status": "error", "reason": "the GPU was throttled during every sample"}
    return entry | {"samples_ns": samples.nanoseconds, "throttled": samples.throttled}


def measure(args: argparse.Namespace, watch: Stopwatch, problem: Problem) -> dict[str, Any]:
    torch.manual_seed(SEED)
    x, y = problem.empty().normal_(), problem.empty()
    turns = args.samples if x.nbytes <= 128 << 20 else max(args.samples // 5, 2)  # Long kernels vary little.
    providers = planned(args, problem, x, y) | {
        "torch.softmax": Provider(functools.partial(torch.softmax, x, 1)),
        "triton": tuned_triton(watch, x, y, turns),
        # It asks L2 to keep its input, which must not help the others.
        "torch.compile": Provider(functools.partial(compiled_softmax(), x.clone())),
    }
    right = {name: is_right(provider, problem, x, y) for name, provider in providers.items()}
    runs = {name: provider.run for name, provider in providers.items()}
    samples = watch.measure(runs | {"copy": functools.partial(y.copy_, x)}, turns, pinning={"torch.compile"})
    measured = [
        measurement(name, provider, samples[name], right[name] and is_right(provider, problem, x, y))
        for name, provider in providers.items()
    ]
    benchmark = {
        "bytes": x.nbytes + y.nbytes,
        "bandwidth": 2000 * cuda_launch.attribute(MEMORY_CLOCK_RATE) * cuda_launch.attribute(MEMORY_BUS_WIDTH) // 8,
        "copy_ns": samples["copy"].nanoseconds,
        "providers": measured,
    }
    return case_of("softmax", {"dtype": problem.dtype, "shape": problem.shape}, benchmark)


def case_of(op: str, axes: dict[str, str], benchmark: dict[str, Any]) -> dict[str, Any]:
    spoilt = sorted((m for m in benchmark["providers"] if m["status"] != "pass"), key=lambda m: m["status"] != "fail")
    point = " ".join(f"{axis}={value}" for axis, value in axes.items())
    return {
        "name": f"{op} [{point}]",
        "device": "cuda:0",
        "status": spoilt[0]["status"] if spoilt else "pass",
        "reason": "\n".join(f"{m['provider']}: {m['reason']}" for m in spoilt),
        "kernel": op,
        "axes": axes,
        "findings": [],
        "benchmark": {"op": op, "dtype": axes["dtype"], "shape": axes["shape"], "cache": "cold", **benchmark},
    }


def exit_status(cases: list[dict[str, Any]]) -> int:
    statuses = {case["status"] for case in cases}
    return 1 if "fail" in statuses else 2 if "error" in statuses else 0


def save(path: Path, cases: list[dict[str, Any]]) -> None:
    """Writes a line for each case, which keeps the file small and its changes readable."""
    compact = functools.partial(json.dumps, separators=(",", ":"))
    name = f"peers: PyTorch {torch.__version__}, Triton {triton.__version__}"
    head = compact({"schema": 1, "name": name, "seed": SEED, "devices": [describe_gpu()]})
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(head.removesuffix("}") + ',"cases":[\n' + ",\n".join(map(compact, cases)) + "\n]}\n")


def parse_arguments() -> argparse.Namespace:
    def listed(text: str) -> list[str]:
        return text.lower().replace(" ", "").split(",")

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--json", type=Path, required=True, help="where to write the results")
    parser.add_argument("--kernel", type=listed, default=["fast"], help="shipped kernels, or all (default: fast)")
    parser.add_argument("--dtype", type=listed, default=list(TOLERANCES), help="default: all three")
    parser.add_argument("--shape", type=listed, default=["table"], help="ROWSxCOLS, ladder or table (the default)")
    parser.add_argument("--draw", type=int, metavar="SEED", help=f"time {DRAWN_SHAPES} random shapes too")
    parser.add_argument("--samples", type=int, default=100, help="for each provider; a fifth for tensors over 128 MiB")
    parser.add_argument("--jobs", type=int, default=min(os.cpu_count() or 1, 16), help="processes that compile")
    parser.add_argument("--planner", default="go run ./kernels/internal/plan", help="that program, if it is built")
    args = parser.parse_args()
    args.shape = [shape for name in args.shape for shape in SHAPES.get(name, [name])]
    if not set(args.dtype) <= set(TOLERANCES):
        parser.error(f"--dtype takes {', '.join(TOLERANCES)}")
    if not all(re.fullmatch(r"[1-9]\d*x[1-9]\d*", shape) for shape in args.shape):
        parser.error("--shape takes ROWSxCOLS, as in 4096x1024,512x128")
    if args.samples < 10 or args.jobs < 1:
        parser.error("--samples must be at least 10, and --jobs at least 1")
    return args


def main() -> None:
    args = parse_arguments()
    problems = [
        Problem(dtype, shape)
        for dtype in args.dtype
        for shape in args.shape + ([] if args.draw is None else drawn_shapes(dtype, args.draw))
    ]
    compile_all(problems, args.jobs)
    watch = Stopwatch()
    cases = []
    for problem in problems:
        cases.append(measure(args, watch, problem))
        print(cases[-1]["name"], cases[-1]["status"], cases[-1]["reason"], file=sys.stderr)
        save(args.json, cases)
        torch.cuda.empty_cache()
    sys.exit(exit_status(cases))


if __name__ == "__main__":
    main()
