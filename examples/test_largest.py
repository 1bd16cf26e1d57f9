import torch
import triton
import triton.language as tl


@triton.jit
def largest_kernel(x, y, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    values = tl.load(x + i, mask=i < n)
    tl.store(y, tl.max(values, 0))


def test_largest():
    x, y = torch.rand(100, device="cuda"), torch.empty(1, device="cuda")
    largest_kernel[(1,)](x, y, 100, 128)
    assert y.item() == x.max().item()
