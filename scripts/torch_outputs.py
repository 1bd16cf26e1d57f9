"""Adds torch's own results on a GPU to the cases that TestTorchPassesEveryBound writes in a folder."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import torch
import torch.nn.functional as F

Tensors = dict[str, torch.Tensor]


def matmul(t: Tensors, s: dict[str, float], b: torch.Tensor) -> list[torch.Tensor]:
    torch.backends.cuda.matmul.allow_tf32 = bool(s["tf32"])
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False
    if "c" in t:
        return [torch.addmm(t["c"], t["a"], b, alpha=s["alpha"], beta=s["beta"])]
    return [t["a"] @ b]


def layernorm(t: Tensors, s: dict[str, float]) -> list[torch.Tensor]:
    return list(torch.native_layer_norm(t["x"], t["x"].shape[-1:], t["weight"], t["bias"], s["eps"]))


OPERATIONS: dict[str, Callable[[Tensors, dict[str, float]], list[torch.Tensor]]] = {
    "softmax": lambda t, s: [t["x"].softmax(-1)],
    "scaled_softmax": lambda t, s: [(t["x"].float() * s["scale"] + t["mask"].float()).softmax(-1).to(t["x"].dtype)],
    "log_softmax": lambda t, s: [t["x"].log_softmax(-1)],
    "layernorm": layernorm,
    "rmsnorm": lambda t, s: [F.rms_norm(t["x"], t["x"].shape[-1:], t["weight"], s["eps"])],
    "row_sum": lambda t, s: [t["x"].sum(-1)],
    "row_max": lambda t, s: [t["x"].amax(-1)],
    "transpose": lambda t, s: [t["x"].T],
    "matmul": lambda t, s: matmul(t, s, t["b"]),
    "matmul_nt": lambda t, s: matmul(t, s, t["b"].T),
    "gelu": lambda t, s: [F.gelu(t["a"])],
    "gelu_tanh": lambda t, s: [F.gelu(t["a"], approximate="tanh")],
    "silu": lambda t, s: [F.silu(t["a"])],
    "relu": lambda t, s: [F.relu(t["a"])],
    "exp": lambda t, s: [t["a"].exp()],
}

FUNCTIONS = {
    "silu": F.silu,
    "gelu": F.gelu,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "exp": torch.exp,
    "log": torch.log,
    "sqrt": torch.sqrt,
    "rsqrt": torch.rsqrt,
    "abs": torch.abs,
    "cos": torch.cos,
    "erf": torch.erf,
    "where": torch.where,
}


def main(folder: Path) -> None:
    for path in folder.glob("*.json"):
        case = json.loads(path.read_text())
        tensors = {}
        for name, shape in case["Shapes"].items():
            data = bytearray(path.with_suffix(f".{name}").read_bytes())
            tensors[name] = torch.frombuffer(data, dtype=getattr(torch, case["DType"])).reshape(shape).cuda()
        if case["Op"] in OPERATIONS:
            results = OPERATIONS[case["Op"]](tensors, case["Scalars"])
        else:
            # The test's formulae are also Python.
            results = [eval(case["Op"], dict(FUNCTIONS), tensors)]
        for i, result in enumerate(results):
            path.with_suffix(f".out{i}").write_bytes(
                result.contiguous().flatten().view(torch.uint8).cpu().numpy().tobytes()
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
