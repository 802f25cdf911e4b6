import numpy as np
import pytest

import argpeak
import reference
from samples import DTYPES, assert_same_bits, awkward, scattered

IMAGE = np.array([[1, 5, 2, 0], [3, 4, 8, 8]], np.float32)


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_pooling_matches_the_reference(dtype):
    rng = np.random.default_rng(DTYPES.index(dtype))
    for order in ("max", "min") * 3:
        rank = rng.integers(1, 4)
        x = scattered(rng, awkward(rng, dtype, rng.integers(5, 5 + 27 // rank**2, rank)))
        kernel, stride, dilation = (rng.integers(1, most, rank).tolist() for most in (4, 4, 3))
        window = (kernel, stride, [rng.integers(0, k, 2).tolist() for k in kernel], dilation)
        rules = {"nan": rng.choice(["propagate", "omit"]), "ties": rng.choice(["first", "last"])}
        actual = getattr(argpeak, f"{order}_pool")(x, *window, return_indices=True, **rules)
        assert_same_bits(actual, reference.pool(x, *window, order, **rules))


def test_results_follow_the_memory_format():
    x = np.zeros((2, 8, 8, 3), np.float32).transpose(0, 3, 1, 2)
    for result in argpeak.max_pool(x, 2, return_indices=True):
        assert result.transpose(0, 2, 3, 1).flags.c_contiguous


def test_unpool_and_backward_differ_where_windows_overlap():
    values, indices = argpeak.max_pool(IMAGE, (2, 2), 1, return_indices=True)
    assert indices.tolist() == [[1, 6, 6]]
    grad = np.array([[1, 2, 4]], np.float32)
    assert argpeak.max_unpool(grad, indices, (2, 4), (2, 2), 1)[1, 2] == 4
    assert argpeak.max_pool_backward(grad, indices.tolist(), (2, 4), (2, 2), 1)[1, 2] == 6
    assert argpeak.adaptive_max_pool_backward(grad, indices, (2, 4))[1, 2] == 6
    assert_same_bits(argpeak.adaptive_max_pool(IMAGE, (1, 3)), values)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kernel": 2}, "ambiguous at rank 2"),
        ({"kernel": (2.0, 2)}, "kernel must be a 64-bit integer"),
        ({"kernel": (2**70, 2)}, "kernel must be a 64-bit integer"),
        ({"stride": ()}, "stride must be"),
        ({"padding": "full"}, "'valid', 'same' or 'same_lower', not 'full'"),
        ({"padding": ((1, 2, 3), 0)}, r"not \(\(1, 2, 3\), 0\)"),
        ({"padding": (1, 1, 1, 1)}, "one entry for each of the 2 spatial axes"),
        ({"padding": None}, "padding must be"),
        ({"layout": "NHWC"}, "'channels_first' or 'channels_last', not 'NHWC'"),
        ({"index": "flat"}, "'plane', 'sample', 'tensor' or 'window'"),
    ],
)
def test_bad_options(arguments, message):
    with pytest.raises(ValueError, match=message):
        argpeak.max_pool(IMAGE, **({"kernel": (2, 2)} | arguments))


def test_bad_unpooling():
    values, indices = argpeak.max_pool(IMAGE, (2, 2), return_indices=True)
    with pytest.raises(ValueError, match=r"input_size is \(2, 6\)"):
        argpeak.max_unpool(values, indices, (2, 6), (2, 2))
    with pytest.raises(ValueError, match="holds 6 for the window"):
        argpeak.max_unpool(values, indices[:, ::-1], (2, 4), (2, 2))
    with pytest.raises(TypeError, match="indices is float32"):
        argpeak.max_unpool(values, values, (2, 4), (2, 2))
    with pytest.raises(TypeError, match="grad has dtype int64"):
        argpeak.max_pool_backward(indices, indices, (2, 4), (2, 2))
    with pytest.raises(ValueError, match="adaptive windows, not 'window'"):
        argpeak.adaptive_max_pool(IMAGE, (1, 1), index="window")


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("is_adaptive", [False, True])
def test_equals_pytorch_forward_and_backward(torch, rank, is_adaptive):
    rng = np.random.default_rng(rank)
    functions = torch.nn.functional
    for _ in range(40):
        size = rng.integers(7, 20, rank).tolist()
        x = torch.tensor(rng.integers(-3, 4, (2, 17, *size)), dtype=torch.float32)
        if rng.random() < 0.5:
            x = x.movedim(1, -1).contiguous().movedim(-1, 1)
        x.requires_grad_()
        if is_adaptive:
            window, options, name = [rng.integers(1, 9, rank).tolist()], {}, "adaptive_max_pool"
        else:
            kernel, stride, dilation = (rng.integers(1, n, rank).tolist() for n in (5, 4, 3))
            window = [kernel, stride, [int(rng.integers(0, k // 2 + 1)) for k in kernel], dilation]
            options, name = {"ceil_mode": bool(rng.random() < 0.5)}, "max_pool"
        expected = getattr(functions, f"{name}{rank}d")(x, *window, **options, return_indices=True)
        actual = getattr(argpeak, name)(x.detach(), *window, **options, return_indices=True)
        assert_same_bits(actual, tuple(part.detach() for part in expected))

        grad = torch.tensor(rng.standard_normal(expected[0].shape), dtype=torch.float32)
        backward = getattr(argpeak, f"{name}_backward")
        ours = backward(grad, actual.indices, size, *([] if is_adaptive else window), **options)
        assert_same_bits(ours, torch.autograd.grad(expected[0], x, grad))
