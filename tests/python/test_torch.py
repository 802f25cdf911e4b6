"""argpeak.torch beside PyTorch's own operators."""

import subprocess
import sys
import warnings

import numpy as np
import pytest

import argpeak

pytestmark = [
    pytest.mark.integration,
    # PyTorch's compiler uses deprecated parts of PyTorch.
    pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning"),
]
WINDOWS = [(2,), (3, 2, 1), (3, 1, 1, 2), (3, 2, 1, 1, True), (2, 3, 1, 1, True)]


@pytest.fixture
def ours(torch):
    import argpeak.torch

    torch.manual_seed(0)
    return argpeak.torch


def with_gradient(torch, function, x):
    x = x.clone().requires_grad_()
    values, indices = function(x)
    weights = torch.arange(values.numel(), dtype=x.dtype).view(values.shape)
    return values, indices, torch.autograd.grad(values, x, weights)[0]


def assert_equal(torch, actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("window", WINDOWS, ids=str)
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_pooling_equals_pytorchs(torch, ours, rank, window):
    x = torch.randint(4, (2, 3, *[7, 8, 9][:rank])).float()
    names = ["kernel_size", "stride", "padding", "dilation", "ceil_mode"]
    options = dict(zip(names, window, strict=False), return_indices=True)
    theirs, layer = (getattr(module, f"MaxPool{rank}d")(**options) for module in (torch.nn, ours))
    function = getattr(ours, f"max_pool{rank}d")
    for given in (x, x[0], x.movedim(1, -1).contiguous().movedim(-1, 1)):
        expected = with_gradient(torch, theirs, given)
        assert_equal(torch, with_gradient(torch, layer, given), expected)
        assert_equal(torch, function(given, *window), expected[0])


@pytest.mark.parametrize("keepdim", [False, True])
def test_max_equals_pytorchs(torch, ours, keepdim):
    x = torch.randint(3, (3, 4, 5)).double()
    for given, dim in [(x, 0), (x, -1), (x.mT, 1), (x[0, 0, 0], 0)]:
        actual, expected = (
            with_gradient(torch, lambda x, f=f, dim=dim: f(x, dim, keepdim), given)
            for f in (ours.max, torch.max)
        )
        assert_equal(torch, actual, expected)
    x.requires_grad_()
    assert_equal(torch, *(torch.autograd.grad(f(x), x) for f in (ours.max, torch.max)))


def test_training_and_inference_give_the_winning_element(torch, ours):
    x = torch.tensor([[-0.0, 0.0]])
    for given in (x, x.clone().requires_grad_()):
        assert ours.max_pool1d(given, 2).signbit().all()
        assert ours.max(given).signbit()


def test_only_what_the_gradient_needs_is_kept(torch, ours):
    x = torch.randn(2, 3, 9, 9, requires_grad=True)
    kept = []
    with torch.autograd.graph.saved_tensors_hooks(
        lambda one: kept.append(one) or one, lambda one: one
    ):
        pooled = ours.max_pool2d(x, 3, 2)
    assert [(one.dtype, one.shape) for one in kept] == [(torch.uint8, pooled.shape)]
    window = ([3, 3], [2, 2], [0, 0], [1, 1], False)
    values, taps = torch.ops.argpeak.max_pool_with_taps(x, False, *window)
    assert taps.numel() == 0
    expected = torch.autograd.grad(torch.max_pool2d(x, 3, 2).sum(), x)
    for result in (pooled, values):
        assert_equal(torch, torch.autograd.grad(result.sum(), x), expected)


@pytest.mark.parametrize("window", [*WINDOWS, (17, 1, 8)], ids=str)
@pytest.mark.parametrize("memory_format", ["contiguous_format", "channels_last"])
def test_gradients_without_indices(torch, ours, window, memory_format):
    x = torch.randint(4, (2, 20, 17, 18)).float().to(memory_format=getattr(torch, memory_format))
    actual, expected = (
        with_gradient(torch, lambda x, f=f: (f(x, *window), None), x)
        for f in (ours.max_pool2d, torch.max_pool2d)
    )
    assert_equal(torch, actual, expected)


def test_eager_calls_work_in_place_and_under_transforms(torch, ours):
    x = torch.randn(2, 3, 9, 9, requires_grad=True)

    def results(module):
        layer = module.MaxPool2d(3, 2, 1)
        rows = torch.arange(2.0 * 150).view(2, 2, 3, 5, 5)
        return (
            torch.autograd.grad(layer(x).relu_().sum(), x),
            torch.autograd.grad(layer(x), x, rows, is_grads_batched=True),
            torch.vmap(layer)(x.detach()),
            # PyTorch's gradient of sgn is a tensor of zeros with no memory.
            torch.autograd.grad(layer(x).sgn().sum(), x),
            torch.autograd.functional.hessian(
                lambda x: layer(x).square().sum(), x[:1, :1], vectorize=True
            ),
        )

    with warnings.catch_warnings(action="ignore"):
        assert_equal(torch, results(ours), results(torch.nn))


def test_gradcheck(torch, ours):
    x = torch.randn(2, 4, 5, 4, dtype=torch.float64, requires_grad=True)
    for function in (
        lambda x: ours.max_pool1d(x[0], 2, 1),
        lambda x: ours.max_pool2d(x, 3, 2, 1, ceil_mode=True),
        lambda x: ours.max_pool3d(x, 2, 1),
        lambda x: ours.max(x, 1).values,
        ours.max,
    ):
        assert torch.autograd.gradcheck(function, x)
        assert torch.autograd.gradgradcheck(function, x)


@pytest.mark.parametrize("memory_format", ["contiguous_format", "channels_last"])
@pytest.mark.filterwarnings("ignore:The .grad attribute")  # Raised inside opcheck itself.
def test_opcheck(torch, ours, memory_format):
    x = torch.randn(2, 3, 8, 9).to(memory_format=getattr(torch, memory_format)).requires_grad_()
    window = ([3, 3], [2, 2], [1, 1], [1, 1], True)
    operators = torch.ops.argpeak
    values, indices = operators.max_pool(x.detach(), *window)
    for operator, arguments in [
        (operators.max_pool, (x, *window)),
        (operators.max_pool_backward, (values.requires_grad_(), indices, [8, 9], *window)),
        (operators.max_pool_with_taps, (x, True, *window)),
        (operators.max_pool_with_taps, (x.detach(), False, *window)),
        (operators.max_along, (x, 1, False)),
        (operators.max_of_all, (x,)),
    ]:
        assert set(torch.library.opcheck(operator, arguments).values()) == {"SUCCESS"}


def test_compile_with_changing_shapes(torch, ours):
    layer = ours.MaxPool2d(3, 2, 1, ceil_mode=True)

    def model(x):
        return ours.max(layer(x * 2), 1)

    compiled = torch.compile(model, fullgraph=True)
    for side in (8, 11, 14):
        x = torch.randn(2, 3, side, side)
        assert_equal(torch, with_gradient(torch, compiled, x), with_gradient(torch, model, x))


def test_plain_functions_under_compile(torch):
    def model(x):
        return argpeak.argmax(argpeak.max_pool(x + 1, 2), 1) + 1

    x = torch.randn(2, 3, 4, 4)
    with warnings.catch_warnings(action="ignore"):  # About the break in the graph.
        assert_equal(torch, torch.compile(model, backend="eager")(x), model(x))


def test_tangents_are_never_lost_silently(torch, ours):
    x = torch.rand(1, 4)
    with pytest.raises(ValueError, match=r"Use argpeak\.torch"):
        torch.func.jvp(argpeak.max, (x,), (x,))


def test_memory_format_is_pytorchs(torch, ours):
    x = torch.rand(2, 3, 4, 4)
    last = x.to(memory_format=torch.channels_last)
    for given in (x, last, x[:, :1].expand(2, 3, 4, 4), x.transpose(1, 3)):
        assert ours.max_pool2d(given, 2).stride() == torch.max_pool2d(given, 2).stride()


def test_numpys_spelling_and_symbolic_tracing(torch, ours):
    x = torch.rand(2, 3, 4, 4)
    assert_equal(torch, ours.max(x, axis=1, keepdims=True), torch.max(x, 1, True))
    traced = torch.fx.symbolic_trace(torch.nn.Sequential(ours.MaxPool2d(2)))
    assert_equal(torch, traced(x), torch.max_pool2d(x, 2))


def test_listing_devices_does_not_break_pytorchs_compiler():
    code = "import torch, argpeak; argpeak.devices(); torch.compile(torch.abs, backend='eager')"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_bad_calls(torch, ours):
    with pytest.raises(ValueError, match="kernel_size"):
        ours.max_pool1d(torch.ones(4, 4), 2.0)
    with warnings.catch_warnings(action="ignore"), pytest.raises(ValueError, match="dense"):
        ours.max_pool1d(torch.ones(4, 4).to_sparse_csr(), 2)
    x = torch.zeros(1, 1, 4, 4)
    for call, error, message in [
        (lambda: ours.max_pool2d(x[0, 0], 2), ValueError, "3 or 4"),
        (lambda: ours.max_pool2d(x, (2, 2, 2)), ValueError, "kernel_size"),
        (lambda: ours.max_pool2d(x, 2, 0), ValueError, "stride"),
        (lambda: ours.max_pool2d(x, 5), ValueError, "5"),
        (lambda: ours.max_pool2d(x, 2, padding="same"), ValueError, "padding"),
        (lambda: ours.max(x, 4), IndexError, "dim is 4"),
        (lambda: ours.max(x, x), TypeError, "torch.maximum"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_sizes_may_be_any_integers(torch, ours):
    x = torch.randn(1, 2, 8, 400)
    for spelling in (False, 0):
        assert torch.equal(ours.max_pool2d(x, 2, 2, spelling), torch.max_pool2d(x, 2, 2, 0))
    assert torch.equal(ours.max_pool2d(x, np.uint8(3)), torch.max_pool2d(x, 3))
    kernel = torch.tensor(2)
    for _ in range(2):
        assert torch.equal(ours.max_pool2d(x, kernel), torch.max_pool2d(x, int(kernel)))
        kernel += 2
    with pytest.raises(RuntimeError, match="ceil_mode"):
        ours.max_pool2d(x, 2, ceil_mode="False")
