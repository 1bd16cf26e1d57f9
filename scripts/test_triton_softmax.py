"""18 softmax cases as a Python project would test them, to time from command to verdict beside specs/.

time pytest -q scripts/test_triton_softmax.py
"""

from collections.abc import Callable

import pytest
import torch

import triton_softmax


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32], ids=str)
@pytest.mark.parametrize("shape", [(512, 128), (1823, 781)], ids=str)
@pytest.mark.parametrize("softmax", [triton_softmax.by_row, triton_softmax.tiled, triton_softmax.three_pass])
def test_matches_torch(
    softmax: Callable[[torch.Tensor], torch.Tensor], shape: tuple[int, int], dtype: torch.dtype
) -> None:
    torch.manual_seed(1)
    x = torch.testing.make_tensor(shape, dtype=dtype, device="cuda")
    torch.testing.assert_close(softmax(x), torch.softmax(x, 1))
