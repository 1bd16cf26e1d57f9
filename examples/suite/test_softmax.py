"""Keeps a test in pytest, and lets kspec launch the kernel."""

import subprocess
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file
from torch.testing import make_tensor


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32])
@pytest.mark.parametrize("shape", [(8, 128), (37, 781)])
def test_softmax(shape: tuple[int, int], dtype: torch.dtype, tmp_path: Path) -> None:
    x = make_tensor(shape, dtype=dtype, device="cpu", low=-2, high=2)
    case = tmp_path / "case.safetensors"
    save_file({"x": x, "y": torch.softmax(x, dim=-1)}, case)
    subprocess.run(["kspec", "check", "softmax_tiled.cu", "--golden", case], check=True)
