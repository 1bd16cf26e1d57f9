"""python_test.go says what kspec must make of each test. Any that it does not list must pass with no finding."""

import io
import runpy
import shutil

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

from kernels import double, double_kernel


def ones(*shape):
    return torch.ones(shape, device="cuda")


def half_written():
    return double(ones(8), torch.empty(8, device="cuda"), 4)


def test_unwritten_elements_that_are_not_read():
    y = half_written()
    written = torch.arange(8, device="cuda") < 4
    for part in (y[:4], y[written], y.half()[:4], y.flip(0)[4:], torch.cat([y, y])[8:12], y.where(written, 0)):
        assert part.sum() == 8
    assert y.masked_fill(~written, 0).sum() == 8
    y[4:6] = 1
    y[torch.tensor([6, 7])] = 1
    assert y.sum() == 12
    assert torch.addmm(torch.empty(1, 1, device="cuda"), y[None], y[:, None], beta=0) == 20
    assert torch.nn.grad.conv1d_weight(ones(1, 1, 3), (1, 1, 1), ones(1, 1, 3)) == 3


def test_unwritten_elements_that_are_read():
    half_written().clone().sum()


def test_unwritten_elements_that_are_copied():
    assert half_written().cpu()[:4].sum() == 8


def test_unwritten_elements_that_are_read_on_the_cpu():
    half_written().cpu().sum()


def test_unwritten_elements_are_nan_to_numpy():
    np.testing.assert_array_equal(half_written().cpu().numpy(), 2)


def test_a_second_launch_uses_what_the_first_left():
    double(half_written().clone(), torch.empty(8, device="cuda")).cpu()


def test_printing_what_was_computed_from_nothing():
    print(double(half_written(), torch.empty(8, device="cuda")))


def test_a_second_launch_whose_spare_results_are_dropped():
    assert double(half_written(), torch.empty(8, device="cuda"))[:4].sum() == 16


def test_a_resized_output_is_undefined():
    double(ones(8), torch.zeros(0, device="cuda").resize_(8), 7).tolist()


def computed_from_nothing():
    return double(half_written(), torch.empty(8, device="cuda"))


def resized_storage():
    y = ones(4)
    y.untyped_storage().resize_(32)
    return y.as_strided((8,), (1,))


EMPTY = {
    "moved": lambda: torch.empty(8).cuda(),
    "copied": lambda: ones(8).copy_(torch.empty(8)),
    "pinned": lambda: torch.empty(8, pin_memory=True),
    "new": lambda: ones(1).new(8),
    "resized": resized_storage,
}


@pytest.mark.parametrize("how", EMPTY)
def test_other_ways_to_get_empty(how):
    double(ones(8), EMPTY[how](), 7).sum()


def test_empty_that_the_cpu_has_filled():
    by_torch, by_numpy = torch.empty(2, dtype=torch.int32).fill_(-1), torch.empty(2, dtype=torch.int32)
    by_numpy.numpy()[:] = -1
    assert double(by_torch.cuda(), by_numpy.cuda(), 1).tolist() == [-2, -1]


READERS = {
    "listed": lambda y: torch.tensor([y[7]]),
    "saved": lambda y: torch.save(y, io.BytesIO()),
    "pinned": lambda y: double(y, torch.zeros(8, pin_memory=True)).numpy(),
}


@pytest.mark.parametrize("how", READERS)
def test_other_ways_to_read(how):
    READERS[how](computed_from_nothing())


def test_one_element_past_a_storage():
    double(ones(9), torch.empty(8, device="cuda"))


def test_a_copy_of_a_file(tmp_path):
    double(ones(8), ones(8))
    copied = runpy.run_path(shutil.copy("kernels.py", tmp_path / "copied.py"), run_name="kernels")
    assert "copied.py" in copied["double_kernel"][(1,)](ones(8), ones(8), 8, 128).asm["ptx"]


def test_a_caught_fault():
    with pytest.raises(RuntimeError):
        double(ones(8), torch.empty(9, device="cuda"), 9)


def test_leaving_a_view():
    double(ones(4, 4)[:, :2], torch.empty(8, device="cuda"))


def test_a_wrong_result():
    assert double(ones(1), ones(1)).item() == 3


@triton.jit
def masked_kernel(x, y, n, SELECTS: tl.constexpr):
    i = tl.arange(0, 128)
    total = tl.zeros((128,), tl.int32)
    for start in range(0, n, 128):
        inside = start + i < n
        v = tl.load(x + start + i, mask=inside)
        total += tl.where(inside, v * v, 0) if SELECTS else v
        total += tl.load(x + start + i, mask=inside, other=0)
    tl.store(y, tl.sum(total, 0))


def masked_sum(selects):
    y = torch.empty(1, device="cuda", dtype=torch.int32)
    masked_kernel[(1,)](ones(200).int(), y, 200, selects)
    return y.item()


def test_masked_elements_that_are_dropped():
    assert masked_sum(selects=True) == 400


def test_masked_elements_that_are_summed():
    assert masked_sum(selects=False) == 400


@triton.jit
def negating_kernel(x, y, n):
    i = tl.arange(0, 128)
    tl.store(y + i, -tl.load(x + i, mask=i < n), mask=i < n)


def test_a_harmless_mask_is_not_blamed():
    y = ones(8)
    negating_kernel[(1,)](half_written(), y, 8)
    y.sum()


@triton.jit
def gather_kernel(table, y, scale, offsets):
    x = tl.load(table + tl.program_id(0)).to(tl.pointer_type(tl.float32))
    tl.store(y + tl.program_id(0), tl.load(x + offsets[0] + offsets[1]) * scale)


def test_a_table_of_pointers():
    parts, y = [ones(4), 2 * ones(8)[4:]], torch.empty(2, device="cuda")
    gather_kernel[(2,)](torch.tensor([each.data_ptr() for each in parts], device="cuda"), y, 0.5, (-2, 3))
    assert y.tolist() == [0.5, 1]


def test_a_table_of_freed_pointers():
    table = torch.tensor([ones(4).data_ptr()], device="cuda")
    gather_kernel[(1,)](table, ones(1), 0.5, (-2, 3))


def test_a_pointer_from_a_storage():
    x, y = ones(4), ones(1)
    gather_kernel[(1,)](torch.tensor([x.untyped_storage().data_ptr()], device="cuda"), y, 3.0, (-2, 3))
    assert y == 3


def test_a_traceback_that_outlives_a_tensor():
    x = ones(4)
    x.data_ptr()
    kept = x.untyped_storage()._kspec
    del x
    assert double(ones(1), ones(1)) == 2 and kept


@triton.jit
def flag_kernel(flag, y, HOW: tl.constexpr):
    if HOW == "raised first":
        tl.atomic_xchg(flag, 1)
    if tl.load(flag) == 0:
        if HOW == "counted":
            tl.atomic_add(flag, 1)
        elif HOW == "raised":
            tl.atomic_xchg(flag, 1)
    else:
        tl.store(y + tl.arange(0, 128), 1)


@pytest.mark.parametrize("how", ["raised", "counted", "raised first"])
def test_a_flag(how):
    flag_kernel[(1,)](ones(1).int() - 1, ones(128), how)


@triton.jit
def last_kernel(count, y, BLOCK: tl.constexpr):
    tl.atomic_add(count, 1)
    if tl.load(count) == 1:
        tl.store(y + tl.arange(0, BLOCK), 2)


@pytest.mark.parametrize("block", [1, 128])
def test_a_count_that_other_warps_need(block):
    last_kernel[(1,)](ones(1).int() - 1, ones(128), block)


@triton.jit
def chasing_kernel(x):
    tl.store(x, tl.load(x + tl.load(x)))


def test_scalars_that_one_thread_updates():
    x = torch.tensor([1, 0], device="cuda")
    chasing_kernel[(1,)](x)
    assert x[0] == 0


@triton.jit
def norms_kernel(x, y, n):
    rows = tl.arange(0, 32)[:, None]
    v = tl.load(x + rows + n * tl.arange(0, 256)[None, :], mask=rows < n)
    tl.store(y + rows, tl.sqrt(tl.sum(v * v, 1))[:, None], mask=rows < n)


def test_copies_of_a_sum():
    x, y = torch.randn(256, 16, device="cuda"), ones(16)
    norms_kernel[(1,)](x, y, 16, num_warps=16)
    torch.testing.assert_close(y, x.norm(dim=0))


def test_blocks_that_store_one_value():
    masked_kernel[(2,)](ones(200).int(), ones(1).int(), 200, True)


@triton.jit
def specialised_kernel(x, y, k):
    tiles = tl.make_tensor_descriptor(x, [128, k], [k, 1], [128, 64])
    product = tl.make_tensor_descriptor(y, [128, 128], [128, 1], [128, 128])
    for _ in tl.range(tl.program_id(0), 1, warp_specialize=True):
        total = tl.zeros((128, 128), tl.float32)
        for start in range(0, k, 64):
            total = tl.dot(tiles.load([0, start]), tiles.load([0, start]).T, total)
        product.store([0, tl.program_id(1)], total.to(tl.float16))


def test_warp_specialisation():
    triton.set_allocator(lambda size, alignment, stream: torch.empty(size, device="cuda", dtype=torch.int8))
    y = torch.empty(128, 128, device="cuda", dtype=torch.half)
    compiled = specialised_kernel[(1,)](ones(128, 128).half(), y, 128)
    assert compiled.metadata.num_warps > 4 and (y == 128).all()


@triton.jit
def tile_kernel(x, y, rows):
    made = tl.make_tensor_descriptor(y, [rows, 32], [32, 1], [16, 32])
    made.store([0, 0], x.load([0, 0]))


def test_descriptors():
    triton.set_allocator(lambda size, alignment, stream: torch.empty(size, device="cuda", dtype=torch.int8))
    x = torch.randn(10, 32, device="cuda", dtype=torch.bfloat16)
    y = torch.empty_like(x)
    tile_kernel[(1,)](TensorDescriptor.from_tensor(x, [16, 32]), y, 10)
    assert torch.equal(x, y)


def test_do_bench_and_a_compiled_kernel():
    x, y = ones(8), ones(8)
    compiled = double_kernel.warmup(x, y, 8, 128, grid=(1,))
    assert len(triton.testing.do_bench(lambda: compiled[(1, 1, 1)](x, y, 8, 128), quantiles=[0.5, 0.2])) == 2
    assert y.sum() == 16


@triton.jit
def printing_kernel(x):
    tl.device_print("first", tl.load(x))


def test_printing(capsys):
    printing_kernel[(1,)](ones(1), num_warps=1)
    assert "first: 1.000000" in capsys.readouterr().out


def test_a_graph():
    double(ones(1), ones(1))
    with pytest.raises(RuntimeError):
        torch.cuda.CUDAGraph()


def test_an_unknown_hook():
    triton.runtime.driver.active.utils.launch_another_way()


def test_what_only_a_real_gpu_has():
    assert ones(1).__cuda_array_interface__


def test_what_the_cpu_does_not_compute():
    ones(1).int() // 0


def test_a_sparse_tensor():
    ones(2).to_sparse()


def test_the_interpreter(monkeypatch):
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    triton.jit(double_kernel.fn)[(1,)](ones(1), ones(1), 1, 128)


def test_a_collective(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.distributed.init_process_group("gloo", store=torch.distributed.HashStore(), rank=0, world_size=1)
    torch.distributed.all_gather([torch.empty(1, device="cuda")], ones(1))
