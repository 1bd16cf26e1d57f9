"""What tests ask of torch on a GPU. Each must pass."""

import copy
import io
import threading

import pytest
import torch
import torch.nn.functional as F
import torch.utils.checkpoint
from torch.nn.attention import SDPBackend, sdpa_kernel

from kernels import double

CUDA = torch.device("cuda", 0)


def test_each_storage_has_its_device():
    x = torch.ones(4, 3, device="cuda")
    on_cuda = [x, x.T, x + 1, x.half(), x.new_zeros(2), x.new_tensor([1]), torch.ones_like(x), x.cpu().cuda(), x.sum()]
    on_cuda += [torch.tensor([1], device=0), torch.ones(1).to(x), torch.ones(1).type_as(x), copy.deepcopy(x)]
    on_cuda += [torch.ops.aten.resize(x, (2,))]
    on_cuda += [F.one_hot(x.long()), x[torch.tensor([0])], torch.ones(1).to("cuda", torch.half), x * torch.tensor(2)]
    assert [each.device for each in on_cuda] == [CUDA] * len(on_cuda)
    on_cpu = [x.cpu(), x.to("cpu"), x.cpu() + 1, torch.ones(1), torch.ones_like(x, device="cpu"), x.to(torch.ones(1))]
    assert [each.device.type for each in on_cpu] == ["cpu"] * len(on_cpu)
    assert x.cuda() is x and x.to("cuda") is x and x.get_device() == 0 and "cuda:0" in repr(x)
    with pytest.raises(TypeError, match="cpu"):
        x.numpy()


def test_a_transfer_copies():
    host = torch.zeros(3)
    torch.as_tensor(host.numpy(), device="cuda").add_(1)
    host.cuda().add_(1)
    assert host.sum() == 0 and not host.is_cuda


def test_a_kernel_refuses_a_cpu_tensor():
    with pytest.raises(ValueError, match="cpu tensor"):
        double(torch.ones(8), torch.empty(8, device="cuda"))
    assert double(torch.ones(8, pin_memory=True), torch.empty(8, device="cuda")).sum() == 16


def test_default_device():
    with torch.device("cuda"):
        assert torch.ones(1).is_cuda and torch.nn.Linear(2, 2).weight.is_cuda and torch.tensor([1]).is_cuda
        assert not torch.ones(1, device="cpu").is_cuda
    torch.set_default_device("cuda")
    try:
        assert torch.arange(3).is_cuda
    finally:
        torch.set_default_device(None)


def test_saving_and_loading():
    file = io.BytesIO()
    torch.save(torch.ones(2, device="cuda"), file)
    assert torch.load(io.BytesIO(file.getvalue())).is_cuda
    assert not torch.load(io.BytesIO(file.getvalue()), map_location="cpu").is_cuda


class Double(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return double(x, torch.empty_like(x))

    @staticmethod
    def backward(ctx, grad):
        return double(grad.contiguous(), torch.empty(grad.shape, device=grad.device))


def test_autograd():
    leaf = torch.ones(5, requires_grad=True)
    model = torch.nn.Linear(5, 5).cuda()
    optimiser = torch.optim.Adam(model.parameters())
    Double.apply(model(Double.apply(leaf.cuda()))).sum().backward()
    assert model.weight.grad.is_cuda and not leaf.grad.is_cuda
    torch.testing.assert_close(leaf.grad, 4 * model.weight.sum(0).cpu())
    optimiser.step()
    x = torch.ones(5, device="cuda", requires_grad=True)
    torch.utils.checkpoint.checkpoint(Double.apply, x, use_reentrant=False).sum().backward()
    assert x.grad.tolist() == [2] * 5


def test_inference_mode_and_threads():
    results = []

    def work():
        with torch.inference_mode():
            y = torch.empty(2, 4, device="cuda")
            double(torch.ones(4, device="cuda"), y.reshape(8).contiguous())
            results.append(y.to(torch.half)[0].tolist())

    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    assert results == [[2] * 4]


def test_generators():
    def draw(seed):
        return torch.randn(4, device="cuda", generator=torch.Generator("cuda").manual_seed(seed))

    assert draw(1).is_cuda and torch.equal(draw(1), draw(1)) and not torch.equal(draw(1), draw(2))
    torch.manual_seed(3)
    host = torch.rand(4)
    torch.manual_seed(3)
    state = torch.cuda.get_rng_state()
    first, second = torch.rand(4, device="cuda"), torch.rand(4, device="cuda")
    assert torch.equal(torch.rand(4), host) and not torch.equal(first, second)
    torch.cuda.set_rng_state(state)
    assert torch.equal(torch.rand(4, device="cuda"), first)


def test_streams_and_events():
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    with torch.cuda.device(0), torch.cuda.stream(torch.cuda.Stream()):
        start.record()
        double(torch.ones(8, device="cuda"), torch.empty(8, device="cuda"))
        end.record()
    torch.cuda.synchronize()
    assert start.elapsed_time(end) > 0 and torch.cuda.get_device_capability() == (9, 0)


def test_autocast():
    x = torch.ones(4, 4, device="cuda", requires_grad=True)
    with torch.autocast("cuda", torch.bfloat16):
        y = F.linear(x, x)
        assert [each.dtype for each in (y, x @ x, y + y)] == [torch.bfloat16] * 3
        assert [each.dtype for each in (y.softmax(0), y.sum(), y.exp(), x.cpu() @ x.cpu())] == [torch.float32] * 4
        with torch.autocast("cuda", enabled=False):
            assert (x @ x).dtype == torch.float32
    y.sum().backward()
    assert y.is_cuda and x.grad.dtype == torch.float32 and (x @ x).dtype == torch.float32


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_16_bit_sums_are_rounded_once(dtype):
    def gradients(dtype):
        x = torch.linspace(-2, 2, 4096 * 8, device="cuda").view(4096, 8).bfloat16().to(dtype)
        weight, bias = (torch.ones(8, device="cuda", dtype=dtype, requires_grad=True) for _ in range(2))
        (F.layer_norm(x, (8,), weight, bias) + 0 * weight.softmax(0)).backward(torch.ones_like(x))
        return weight.grad, bias.grad

    torch.testing.assert_close(gradients(dtype), [each.to(dtype) for each in gradients(torch.float64)])


def test_long_rows_are_added_accurately():
    x = torch.full((100_000,), -2.3, device="cuda")
    x[0] = 0
    for reduce in (lambda row: row.softmax(0), torch.linalg.vector_norm):
        torch.testing.assert_close(reduce(x), reduce(x.double()).float(), rtol=2e-6, atol=0)


def test_where_cuda_computes_otherwise():
    x = torch.linspace(1, 2, 1000).cuda()
    assert torch.equal(x / 127, x * (1 / 127)) and not torch.equal(x / 127, x / torch.tensor(127.0).cuda())
    assert torch.equal(x.clone().div_(0.3), x * (1 / 0.3))
    assert torch.tensor([float("nan"), 1e20, -1e20]).cuda().int().tolist() == [0, 2**31 - 1, -(2**31)]
    assert torch.equal(x.half() * torch.tensor(0.3).cuda(), x.half() * torch.tensor(0.3).half().cuda())
    assert torch.equal(torch.arange(99).cuda() / 7, torch.arange(99.0).cuda() / 7)
    ties = torch.arange(96).cuda() % 3
    assert torch.equal(ties.argsort(), ties.argsort(stable=True))
    assert torch._softmax(x.half(), 0, True).dtype == torch.float32
    assert torch.arange(4).cuda().histc(2).tolist() == [2, 2]
    q = x[:64].view(1, 1, 8, 8).half()
    with sdpa_kernel(SDPBackend.EFFICIENT_ATTENTION):
        assert F.scaled_dot_product_attention(q, q, q).is_cuda


def test_older_and_newer_names():
    x = torch.ones(2, device="cuda")
    assert x.new([1]).is_cuda and x.cpu().type(x.half().type()).is_cuda and not x.type(torch.HalfTensor).is_cuda
    assert torch.get_device_module() is torch.cuda and x.untyped_storage().data_ptr() == x.data_ptr()
    assert torch._C._cuda_getCurrentRawStream(0) == 0


def test_a_python_kernel_for_cuda_is_called():
    def doubled(x, *args):
        assert x.is_cuda
        return double(x, torch.empty_like(x))

    custom = torch.library.custom_op("kspec_test::double", doubled, mutates_args=(), device_types="cuda", schema="(Tensor x) -> Tensor")
    x = torch.ones(2, device="cuda")
    assert custom(x).tolist() == [2, 2]
    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("neg", doubled, "CUDA")
        library.impl("fliplr", doubled, "CUDA")  # It has no kernel of its own.
        assert x.neg().tolist() == [2, 2] and x[None].fliplr().tolist() == [[2, 2]]
        assert x.cpu().neg().tolist() == [-1, -1] and x.cpu()[None].fliplr().tolist() == [[1, 1]]
    assert x.neg().tolist() == [-1, -1]


def test_falling_back_to_an_operator_of_torch():
    keys = torch._C.DispatchKeySet(torch._C.DispatchKey.CompositeExplicitAutograd)
    assert torch.ops.aten.clone.default.redispatch(keys, torch.ones(2, device="cuda")).is_cuda
