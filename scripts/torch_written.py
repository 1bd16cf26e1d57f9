"""Adds torch's results, on the CPU, to the cases that TestTorchAgreesWithTheWrittenOperations writes in a folder."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import torch
import torch.nn.functional as F

Tensors = dict[str, torch.Tensor]
Scalars = dict[str, float]
Results = list[torch.Tensor]


def attention(t: Tensors, s: Scalars) -> Results:
    outputs, sums = [], []
    for q, k, v, length in zip(t["q"], t["k"], t["v"], t["lengths"].long().tolist(), strict=True):
        k, v = (x[:, :length].repeat_interleave(len(q) // len(x), 0) for x in (k, v))
        seen, diagonal = torch.ones(q.shape[1], length, dtype=torch.bool), length - q.shape[1]
        if s["causal"]:
            seen = seen.tril(diagonal)
        if s["window"]:
            seen = seen.triu(diagonal - int(s["window"]) + 1)
        outputs.append(F.scaled_dot_product_attention(q, k, v, seen, scale=s["scale"] or None))
        scores = q @ k.mT * (s["scale"] or q.shape[-1] ** -0.5)
        sums.append(scores.masked_fill(~seen, -torch.inf).logsumexp(-1))
    return [torch.stack(outputs), torch.stack(sums)]


def cross_entropy(t: Tensors, s: Scalars) -> Results:
    logits = t["x"] * s["scale"]
    return [F.cross_entropy(logits, t["target"].long(), reduction="none"), logits.logsumexp(-1)]


def rope(t: Tensors, s: Scalars) -> Results:
    x, turn = t["x"], torch.complex(t["cos"], t["sin"])[:, None]
    if s["interleaved"]:
        return [torch.view_as_real(torch.complex(x[..., ::2], x[..., 1::2]) * turn)]
    turned = torch.complex(*x.chunk(2, -1)) * turn
    return [torch.cat([turned.real, turned.imag], -1)]


def cumsum(t: Tensors, s: Scalars) -> Results:
    sums = t["x"].cumsum(-1)
    return [F.pad(sums, (1, -1)) if s["exclusive"] else sums]


def add_rmsnorm(t: Tensors, s: Scalars) -> Results:
    summed = t["x"] + t["residual"]
    return [F.rms_norm(summed, summed.shape[-1:], t["weight"], s["eps"]), summed]


def norm_backward(t: Tensors, norm: Callable[..., torch.Tensor], names: list[str]) -> Results:
    """Autograd makes its own mean and rstd, so this also checks the computed inputs."""
    leaves = {name: t.get(name, t["weight"]).double().requires_grad_() for name in names}
    parameters = [leaves[name] for name in names[:-1]]
    norm(leaves["x"], t["x"].shape[-1:], *parameters, eps=1e-5).backward(t["dy"].double())
    return [t[f"old_d{name}"] + leaves[name].grad for name in names]


def softmax_backward(t: Tensors, _: Scalars) -> Results:
    torch.testing.assert_close(t["y"], t["logits"].softmax(-1), rtol=2**-8, atol=2**-24)
    return [torch.ops.aten._softmax_backward_data(t["dy"], t["y"], -1, torch.float32)]


def absmax(t: Tensors, top: float, convert: Callable[[torch.Tensor], torch.Tensor]) -> Results:
    scale = t["x"].abs().amax(-1, keepdim=True) / top
    return [convert((t["x"] / scale).clamp(-top, top)), scale]


OPERATIONS: dict[str, Callable[[Tensors, Scalars], Results]] = {
    "attention": attention,
    "cross_entropy": cross_entropy,
    "rope": rope,
    "cumsum": cumsum,
    "add_rmsnorm": add_rmsnorm,
    "softmax_backward": softmax_backward,
    "layernorm_backward": lambda t, s: norm_backward(t, F.layer_norm, ["weight", "bias", "x"]),
    "rmsnorm_backward": lambda t, s: norm_backward(t, F.rms_norm, ["weight", "x"]),
    "batched_matmul": lambda t, s: [torch.baddbmm(t["c"], t["a"], t["b"], alpha=s["alpha"], beta=s["beta"])],
    "scaled_matmul": lambda t, s: [F.linear(t["a"] * t["a_scale"][:, None], t["b"] * t["b_scale"][:, None], t["bias"])],
    "absmax_int8": lambda t, s: absmax(t, 127, torch.round),
    "absmax_fp8": lambda t, s: absmax(t, 448, lambda x: x.to(torch.float8_e4m3fn)),
    "argmax": lambda t, s: [t["x"].argmax(-1), t["x"].amax(-1)],
    "topk": lambda t, s: list(t["x"].topk(int(s["k"])))[::-1],
}


def main(folder: Path) -> None:
    for path in folder.glob("*.json"):
        case = json.loads(path.read_text())
        tensors = {}
        for name, shape in case["Shapes"].items():
            data = bytearray(path.with_suffix(f".{name}").read_bytes())
            tensors[name] = torch.frombuffer(data, dtype=torch.float64).reshape(shape).float()
        for i, result in enumerate(OPERATIONS[case["Op"]](tensors, case["Scalars"])):
            path.with_suffix(f".out{i}").write_bytes(result.detach().double().contiguous().numpy().tobytes())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
