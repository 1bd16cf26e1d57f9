"""Small kernels for the tests beside this file."""

import triton
import triton.language as tl


@triton.jit
def double_kernel(x, y, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, 2 * tl.load(x + i, mask=i < n, other=0), mask=i < n)


def double(x, y, n=None):
    n = x.numel() if n is None else n
    double_kernel[(triton.cdiv(n, 128),)](x, y, n, 128)
    return y
