"""kth, topk_mask and the new forms of topk from Python. The C++ tests force each method."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest

import argpeak
from samples import assert_same_bits

SIZE = 300_000
DATA = {
    "noise": lambda rng: rng.standard_normal(SIZE, np.float32),
    "equal": lambda _: np.ones(SIZE),
    "few values": lambda rng: rng.integers(-3, 3, SIZE, np.int8),
    "sorted": lambda _: np.arange(SIZE),
    "periodic": lambda _: np.arange(SIZE, dtype=np.uint16) % 1024,
    "NaN": lambda rng: np.where(rng.random(SIZE) < 0.4, np.nan, rng.random(SIZE)).astype("f2"),
}


@pytest.mark.parametrize("ties", ["first", "last"])
@pytest.mark.parametrize("data", DATA)
def test_long_sets(data, ties):
    x = DATA[data](np.random.default_rng(0))
    ranks = np.nan_to_num(-x.astype(float), nan=-np.inf)
    order = np.lexsort([np.arange(SIZE) * (1 if ties == "first" else -1), ranks])
    for k in 1, 700, 20_000, SIZE // 2, SIZE:
        value, index = argpeak.kth(x.reshape(600, -1), k, return_indices=True, ties=ties)
        assert index == order[0 if data == "NaN" else k - 1]
        for one in value, argpeak.kth(x, k, ties=ties):
            assert_same_bits(one, x[index])
        best = np.sort(order[:k])
        assert np.array_equal(np.flatnonzero(argpeak.topk_mask(x, k, ties=ties)), best)
        assert np.array_equal(argpeak.topk(x, k, sorted=False, ties=ties).indices, best)
        assert np.array_equal(argpeak.topk(x, k, ties=ties).indices, order[:k])


def test_what_inputs_mean():
    column = pd.Series([3, None, 5, 4], dtype="Int64")
    assert argpeak.topk_mask(column, 4).tolist() == [True, False, True, True]
    assert (argpeak.kth(column, 3), argpeak.kth(column, 4)) == (3, np.ma.masked)
    assert argpeak.kth(pd.Series([1.0, np.nan, 2.0]), 2) == 1
    days = np.array(["2020-01-02", "NaT", "2020-01-01"], "M8[D]")
    assert argpeak.kth(days, 2, nan="omit") == days[2]
    assert argpeak.topk_mask(days, 1, order="min", nan="omit").tolist() == [False, False, True]
    found = argpeak.topk(column, 2, over=argpeak.Labels(pd.Series([1, 0, 1, 1])))
    assert (found.values.tolist(), found.indices.tolist()) == (
        [[None] * 2, [5, 4]],
        [[-1] * 2, [2, 3]],
    )


def test_other_libraries(torch, jax):
    for x in torch.tensor([1.0, 4, 2]), jax.numpy.array([1.0, 4, 2]):
        assert (x * argpeak.topk_mask(x, 2)).tolist() == [0, 4, 2]
        assert argpeak.kth(x, 2) == 2


def test_nothing_to_choose_from():
    empty = argpeak.topk(np.zeros(0), 2, over=argpeak.Offsets([0, 0]))
    assert (empty.values.tolist(), empty.indices.tolist()) == ([[-np.inf] * 2], [[-1, -1]])
    assert argpeak.topk_mask(np.zeros((0, 3)), 0).shape == (0, 3)
    assert not argpeak.topk_mask(np.ones(200), 0).any()
    assert not argpeak.topk_mask([1, 2], 1, over=argpeak.Labels([-1, -1])).any()
    assert argpeak.topk_mask([1, 2], 2**62, over=argpeak.Offsets([0, 2])).all()
    assert (argpeak.kth(7, 1), argpeak.topk_mask(7, 1)) == (7, True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: argpeak.kth(x, 0), "k is 0, but must be from 1 to 6, the size of x"),
        (lambda x: argpeak.kth(x, 3, 0), "from 1 to 2, the length of axis 0"),
        (lambda x: argpeak.kth(x, 1, (0, 1)), "must be one integer, or None"),
        (lambda x: argpeak.topk_mask(x, 7), "k is 7, but must be from 0 to 6"),
        (lambda x: argpeak.topk_mask(x, 1, over=argpeak.Blocks(2)), "over cuts one axis"),
        (lambda x: argpeak.topk(x, -1, over=argpeak.Blocks(2)), "k is -1"),
        (lambda x: argpeak.topk(x, 1, over=argpeak.Rolling(2)), "Blocks, Offsets or Labels"),
        (lambda x: argpeak.kth(da.from_array(x), 1), "x is lazy"),
        (lambda x: argpeak.topk(da.from_array(x), 1, sorted=False), "x is lazy"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(np.ones((2, 3)))


@pytest.mark.parametrize("device", ["opencl:0", "cuda:0"], indirect=True)
def test_devices_split_a_large_k_and_refuse_the_new_forms(device):
    x = np.random.default_rng(0).integers(0, 3000, 40_000, np.int16)
    for where in None, x > 2950:
        found = argpeak.topk(x, 1100, where=where, device=device)
        assert np.array_equal(found.indices, argpeak.topk(x, 1100, where=where).indices)
    for function in argpeak.kth, argpeak.topk_mask:
        with pytest.raises(RuntimeError, match=f"lacks {function.__name__}"):
            function(x, 2, device=device)


@pytest.mark.parametrize("length", [4, 70_000])
@pytest.mark.parametrize("order", ["max", "min", "absmax", "absmin"])
def test_kth_of_a_set_with_a_nan_is_that_nan(length, order):
    x = np.resize([3.0, 5, 1, 2], length)
    x[1] = x[3] = np.nan
    for k in 1, 2, 3, length:
        value, index = argpeak.kth(x, k, order=order, return_indices=True)
        assert np.isnan(value)
        assert index == 1
    assert not np.isnan(argpeak.kth(x, 2, order=order, where=x == x))
    assert np.isnat(argpeak.kth(x.astype("m8[s]"), 3, order=order.removeprefix("abs")))


def test_a_mask_of_groups_whose_labels_are_large_ids():
    ids = argpeak.Labels(np.array([10**12, 7, 10**12, -1, 7, 10**9]))
    mask = argpeak.topk_mask([1, 5, 2, 9, 3, 0], 1, over=ids)
    assert mask.tolist() == [False, True, True, False, False, True]
