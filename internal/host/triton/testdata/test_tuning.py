"""Kernels whose second configuration is wrong."""

import functools

import torch
import triton
import triton.language as tl


@triton.autotune([triton.Config({"BLOCK": block}) for block in (128, 64)], key=[])
@triton.jit
def sum_kernel(x, y, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.store(y, tl.sum(tl.load(x + i, mask=i < n, other=0), 0))


@triton.autotune([triton.Config({"BLOCK": block}) for block in (64, 128)], key=[])
@triton.jit
def fill_kernel(y, BLOCK: tl.constexpr):
    tl.store(y + tl.arange(0, BLOCK), 1)


def total(n):
    y = torch.empty(1, device="cuda")
    sum_kernel[(1,)](torch.ones(n, device="cuda"), y, n)
    return y.item()


def test_both_are_right():
    assert total(50) == 50


def test_the_second_sums_too_little():
    assert total(100) == 100


def test_the_second_writes_too_much():
    fill_kernel[(1,)](torch.empty(64, device="cuda"))


total_once = functools.cache(total)


def test_a_choice_that_is_kept_elsewhere():
    assert total_once(50) == 50


def test_a_choice_that_was_never_made():
    class Recalling(type(sum_kernel)):
        def run(self, *args, **kwargs):
            return self.fn.run(*args, **kwargs, BLOCK=64)

    tuner = Recalling(fill_kernel.fn, fill_kernel.arg_names, fill_kernel.configs, [], None, None)
    tuner[(1,)](torch.empty(64, device="cuda"))


if __name__ == "__main__":
    test_the_second_writes_too_much()
