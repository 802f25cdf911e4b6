"""Masks, sets, times and resizing on each device.

scripts/gpu-check runs this file where only NumPy and PyTorch are installed, so import no others.
"""

import numpy as np
import pytest

import argpeak
from argpeak import Blocks, Offsets, Rolling, Running
from resizing import any_case, resized
from samples import any_mask, assert_same_bits

X = np.array([3, -128, 7, 7, -128], np.int8)
NAT = np.iinfo(np.int64).min


def test_masks_blocks_and_offsets_on_devices(device):
    def run(**options):
        return argpeak.argmax(X, device=device, **options).tolist()

    if device.startswith("gl"):
        with pytest.raises(RuntimeError, match="where"):
            run(where=X < 0)
        return
    assert run(where=X < 0) == 1
    assert run(where=X < 0, over=Blocks(2)) == [1, -1, 4]
    assert run(over=Offsets([0, 2, 2, 5])) == [0, -1, 2]
    assert argpeak.topk(X, 3, where=X < 0, device=device).indices.tolist() == [1, 4, -1]
    assert argpeak.argmax(np.ma.array(X, mask=X > 5), device=device) == 0
    if device != "cpu":
        with pytest.raises(RuntimeError, match="Running"):
            run(over=Running())
        with pytest.raises(ValueError, match="where"):
            argpeak.argmax(argpeak.to_device(X, device), where=X < 0)


@pytest.mark.parametrize("dtype", ["M8[ns]", "m8[D]"])
def test_times_order_as_floats_do(dtype, device):
    rng = np.random.default_rng(0)
    ticks = np.array([NAT, NAT + 1, -1, 0, 1, -(NAT + 1)])
    numbers = np.array([np.nan, -np.inf, -1, 0, 1, np.inf])
    forms = [None, Blocks(3), Offsets([0, 1, 1, 2]), Rolling(4), Running()]
    is_gl = device.startswith("gl")
    for _ in range(150 if device == "cpu" else 20):
        picks = rng.choice(rng.integers(0, 6, 3), rng.integers(2, rng.choice([6, 300]), 2))
        options = {
            "axis": rng.integers(2),
            "where": None if is_gl or rng.random() < 0.5 else any_mask(rng, picks.shape),
            "nan": "propagate" if is_gl else rng.choice(["propagate", "omit"]),
            "ties": rng.choice(["first", "last"]),
        }
        over = forms[rng.integers(1 if is_gl else 5 if device == "cpu" else 3)]
        order = rng.choice(["max", "min"])
        calls = [(getattr(argpeak, order), {"over": over, "return_indices": True})]
        calls += [(argpeak.minmax, {"over": over})]
        calls += [] if is_gl else [(argpeak.topk, {"k": 2, "order": order})]
        for function, own in calls:
            found = function(ticks[picks].view(dtype), **options, **own, device=device)
            expected = [
                one if one.dtype.kind == "i" else ticks[(np.searchsorted(numbers[1:], one) + 1) % 6]
                for one in function(numbers[picks], **options, **own)
            ]
            if function is argpeak.topk:
                expected[0][expected[1] < 0] = ticks[0]
            assert found[0].dtype == dtype
            assert_same_bits(tuple(one.view(np.int64) for one in found), tuple(expected))


@pytest.mark.parametrize("indices", [False, True])
def test_one_large_window_on_each_device(device, indices):
    x = np.random.default_rng(0).integers(0, 99, (2, 3, 40, 50), np.int16)
    options = {"return_indices": indices, "ties": "last"}
    found = argpeak.adaptive_max_pool(x, 1, device=device, **options)
    assert np.array_equal(np.ravel(found), np.ravel(argpeak.max(x, (2, 3), **options)))


@pytest.mark.parametrize("device", ["cpu", "opencl:0", "cuda:0"], indirect=True)
@pytest.mark.parametrize("dtype", [np.float32, np.int8])
def test_masks_of_classes_have_the_formulas_bits(dtype, device):
    rng = np.random.default_rng(1)
    for _ in range(20):
        x, size, options = any_case(rng, dtype, (2, 3))
        expected = resized(x, size, **options).argmax(1)
        assert_same_bits(argpeak.argmax_resized(x, size, device=device, **options), expected)
        options |= {"layout": "channels_last", "device": device}
        assert_same_bits(argpeak.argmax_resized(np.moveaxis(x, 1, -1), size, **options), expected)


@pytest.mark.parametrize("device", ["opencl:0", "cuda:0"], indirect=True)
def test_a_device_refuses_a_threshold(device):
    with pytest.raises(RuntimeError, match="lacks threshold_resized"):
        argpeak.threshold_resized(np.ones((2, 2)), (3,), device=device)


def test_ties_nan_and_infinities(device):
    x = np.float32([[0, 2, np.nan], [2, 0, -np.inf]])
    if device == "gl:0":
        with pytest.raises(RuntimeError, match="lacks argmax_resized"):
            argpeak.argmax_resized(x, (5,), device=device)
        return

    def mask(x, **rules):
        return argpeak.argmax_resized(x, (5,), align_corners=True, device=device, **rules).tolist()

    assert mask(x) == [1, 0, 0, 0, 0]
    assert mask(x, ties="last", nan="omit") == [1, 1, 0, 1, 1]
    assert mask(x[[0, 0]], nan="omit") == [0, 0, 0, -1, -1]


@pytest.mark.parametrize("device", ["opencl:0", "cuda:0"], indirect=True)
def test_a_device_refuses_probabilities(device):
    with pytest.raises(RuntimeError, match="lacks argmax_resized with probabilities"):
        argpeak.argmax_resized(np.ones((2, 2)), (3,), return_probabilities=True, device=device)
