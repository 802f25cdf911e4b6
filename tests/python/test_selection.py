"""topk and find_peaks."""

import numpy as np
import pytest

import argpeak
import reference
from samples import DTYPES, assert_same_bits, awkward, scattered


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("order", ["max", "min", "absmax", "absmin"])
def test_topk_follows_the_rules(dtype, order):
    rng = np.random.default_rng(DTYPES.index(dtype))
    for nan in ("propagate", "omit"):
        for ties in ("first", "last"):
            x = scattered(rng, awkward(rng, dtype, (40, 9)))
            values, indices = argpeak.topk(x, 7, axis=0, order=order, nan=nan, ties=ties)
            for column, best, places in zip(x.T, values.T, indices.T, strict=True):
                expected = reference.ranking(column, order, nan, ties)[:7]
                worst = reference.worst_result(dtype, order)
                missing = 7 - len(expected)
                assert places.tolist() == expected + [-1] * missing
                elements = [reference.reported(column[i], order) for i in expected]
                wanted = np.array(elements + [worst] * missing, reference.value_dtype(dtype, order))
                assert_same_bits(best, wanted)


@pytest.mark.parametrize("k", [1, 3])
def test_left_over_places_lose_a_merge(k, device):
    if device == "gl:0":
        pytest.skip("it has no top-k")
    chunks = np.array([[1, 2, 3, 4], [np.nan, 7, np.nan, np.nan], [5, 6, 8, 9]], np.float32)
    allowed = np.array([[0, 0, 0, 0], [1, 0, 1, 1], [1, 1, 1, 0]], bool)
    best = argpeak.topk(chunks, k, where=allowed, nan="omit", device=device).values
    assert (best[:2] == -np.inf).all()
    assert argpeak.topk(best.ravel(), k).values.tolist() == [8, 6, 5][:k]


def test_the_best_one_is_the_reduction():
    x = awkward(np.random.default_rng(1), np.dtype(np.float32), (5, 300))
    expected = argpeak.absmin(x, axis=1, keepdims=True, return_indices=True)
    assert_same_bits(argpeak.topk(x, 1, order="absmin"), expected)


@pytest.mark.parametrize("k", [0, 50, 30_000, 200_000])
@pytest.mark.parametrize("arrange", [np.asarray, np.sort, np.zeros_like])
def test_topk_of_a_long_row_starts_its_stable_sort(k, arrange):
    x = arrange(np.random.default_rng(2).integers(-9000, 9000, 200_000, np.int32))
    expected = np.argsort(-x, kind="stable")[:k]
    assert_same_bits(argpeak.topk(x, k), (x[expected], expected))


def test_topk_into_the_callers_arrays():
    out = np.empty(2), np.empty(2, np.uint8)
    assert argpeak.topk([1.0, 3.0, 2.0], np.int8(2), out=out).indices is out[1]
    assert out[1].tolist() == [1, 2]


def test_peaks_are_grouped_and_limited():
    x = np.zeros((2, 3, 7), np.uint8)
    x[0, 0, 1], x[0, 2, 5], x[1, 1, 3] = 4, 9, 6

    def places(image=x, **options):
        return argpeak.find_peaks(image, (3, 3), threshold=1, **options).coordinates.tolist()

    assert places() == [[0, 2, 5], [0, 0, 1], [1, 1, 3]]
    assert places(k=1) == [[0, 2, 5], [1, 1, 3]]
    assert places(per="sample") == [[0, 2, 5], [1, 1, 3], [0, 0, 1]]
    assert places(np.moveaxis(x, 0, -1), layout="channels_last", k=1) == [[2, 5, 0], [1, 3, 1]]


def test_a_flat_top_gives_the_end_that_ties_prefer():
    x = [0, 5, 5, 5, np.nan, 0]
    assert argpeak.find_peaks(x, 5).coordinates.tolist() == [[1]]
    assert argpeak.find_peaks(x, 5, ties="last").coordinates.tolist() == [[3]]


@pytest.mark.parametrize(
    ("x", "threshold", "count"),
    [
        (np.array([2**64 - 1, 0, 2**64 - 2], np.uint64), 2**64 - 1, 1),
        (np.array([2**62 + 1, 0, 2**62]), np.int64(2**62 + 1), 1),
        (np.array([3, 0, 2], np.uint8), 2.5, 1),
        (np.array([3, 0, 2], np.uint8), 256, 0),
        (np.array([3, 0, 2], np.uint8), -(2**70), 2),
        (np.array([0.7, 0, 1], np.float32), 0.7, 1),
        (np.array([0.7, 0, 1], np.float32), np.float32(0.7), 2),
    ],
)
def test_a_threshold_is_compared_exactly(x, threshold, count):
    values, coordinates = argpeak.find_peaks(x, 3, threshold=threshold)
    assert (values.dtype, values.shape, coordinates.shape) == (x.dtype, (count,), (count, 1))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: argpeak.topk(x, 5), ValueError, "k is 5, but must be from 0 to 4"),
        (lambda x: argpeak.topk(x, 1.0), ValueError, "k must be one 64-bit integer"),
        (lambda x: argpeak.topk(x, 1, axis=None), np.exceptions.AxisError, "axis must be one"),
        (lambda x: argpeak.topk(x, 1, order="top"), ValueError, "'absmax' or 'absmin', not 'top'"),
        (lambda x: argpeak.find_peaks(x, 3), ValueError, r"ambiguous.*\(3, 3\)"),
        (lambda x: argpeak.find_peaks(x, (3, 2)), ValueError, "must be odd"),
        (lambda x: argpeak.find_peaks(x, (3,), threshold=2**64 + 1), ValueError, "float64"),
        (lambda x: argpeak.find_peaks(x, (3,), threshold="1"), ValueError, "threshold must be"),
        (lambda x: argpeak.find_peaks(x, (3,), per="image"), ValueError, "'plane' or 'sample'"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(np.zeros((3, 4)))


@pytest.mark.parametrize("function", [argpeak.topk, argpeak.find_peaks])
def test_a_device_that_lacks_one_says_so(function, device):
    x = np.array([1, 3, 2], np.float32)
    resident = argpeak.to_device(x, device)
    if device == "cpu" or (function is argpeak.topk and device != "gl:0"):
        assert function(resident, 3).values.to_host()[0] == 3
        return
    for call in (lambda: function(x, 3, device=device), lambda: function(resident, 3)):
        with pytest.raises(RuntimeError, match=f"lacks {function.__name__}"):
            call()


@pytest.mark.full
def test_results_belong_to_the_framework(torch, jax):
    for x, index in ((torch.tensor([1.0, 3, 2]), "int64"), (jax.numpy.array([1.0, 3, 2]), "int32")):
        for values, places in (argpeak.topk(x, 1), argpeak.find_peaks(x, 3)):
            assert type(values) is type(places) is type(x)
            assert (values.tolist(), str(places.dtype)[-5:]) == ([3], index)
        assert argpeak.find_peaks(x, 3, threshold=x[1] + 1).coordinates.shape == (0, 1)


@pytest.mark.parametrize("length", [20, 300, 3000])
def test_topk_orders_neighbours_beside_an_outlier(length):
    x = np.random.default_rng(length).integers(0, length // 2, length)
    x[length // 3] = 2**62
    expected = np.argsort(-x, kind="stable")
    np.testing.assert_array_equal(argpeak.topk(x, length).indices, expected)
