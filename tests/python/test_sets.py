"""where= and over=, and times. The C++ suite has the forms' property tests."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import argpeak
from argpeak import Blocks, Labels, Offsets, Rolling, Running

X = np.array([3, -128, 7, 7, -128], np.int8)


@pytest.mark.parametrize(
    ("over", "indices"),
    [
        (Blocks(2), [0, 2, 4]),
        (Offsets([0, 2, 2, 5]), [0, -1, 2]),
        (Offsets(np.array([3], np.uint8)), []),
        (Labels(pd.Series([2, 0, -1, 2, 0]), 4), [1, -1, 3, -1]),
        (Labels([-1] * 5), []),
        (Rolling(2), [0, 0, 2, 2, 3]),
        (Rolling(3, center=True), [0, 2, 2, 2, 3]),
        (Running(), [0, 0, 2, 2, 2]),
    ],
)
def test_each_form(over, indices):
    values, found = argpeak.max(X, over=over, return_indices=True, keepdims=True)
    assert found.tolist() == indices
    assert values.tolist() == [X[i] if i >= 0 else -128 for i in indices]


def test_an_empty_axis():
    assert argpeak.argmax(np.zeros((2, 0)), 1, over=Labels([], 1)).tolist() == [[-1], [-1]]
    assert argpeak.max([], over=Running()).shape == (0,)


def test_forms_agree_with_pandas():
    rng = np.random.default_rng(0)
    x, labels = pd.Series(rng.integers(0, 50, 500)), rng.integers(0, 9, 500)
    assert argpeak.argmax(x, over=Labels(labels)).tolist() == x.groupby(labels).idxmax().tolist()
    assert argpeak.min(x, over=Running()).tolist() == x.cummin().tolist()
    for center in (False, True):
        expected = x.rolling(6, min_periods=1, center=center).max()
        assert argpeak.max(x, over=Rolling(6, center)).tolist() == expected.tolist()


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int32"])
@pytest.mark.parametrize("length", [129, 3000, 131100])
def test_one_masked_row_is_as_in_a_batch(instruction_set, dtype, length):
    rng = np.random.default_rng(length)
    for values in ([-3, 0, 2, 5], [-np.inf, np.inf], [np.nan, 1], [-0.0, 0.0]):
        x = rng.choice(values if dtype != "int32" else [-3, 5], (1, length)).astype(dtype)
        for share in (0, 0.001, 0.5, 1):
            where = rng.random(length) < share
            for function in (argpeak.argmax, argpeak.argmin, argpeak.argabsmin):
                expected = function(np.repeat(x, 2, 0), 1, where=where, ties="first")[0]
                assert function(x[0], where=where) == expected
                assert function(x, where=where[None], axis=-1).tolist() == [expected]
    with pytest.raises(ValueError, match="does not broadcast"):
        argpeak.argmax(x[0], where=where[None])


def test_a_mask_is_not_expanded():
    x = np.zeros((1000, 1000)).T[::-1, ::2]
    tracemalloc.start()
    assert argpeak.argmax(x, where=np.arange(500) > 6) == 7
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.size / 10


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"where": X}, TypeError, "where has dtype int8"),
        ({"where": [True, False]}, ValueError, "does not broadcast"),
        ({"over": 2}, ValueError, "over must be None, Blocks"),
        ({"over": Running}, ValueError, r"Running\(\), not Running"),
        ({"over": Blocks(2.5)}, ValueError, "n must be one 64-bit integer"),
        ({"over": Offsets([0, 6])}, ValueError, r"bounds\[1\] is 6"),
        ({"over": Offsets([])}, ValueError, "empty"),
        ({"over": Labels(X * 1.0)}, TypeError, "integers"),
        ({"over": Labels(pd.array([0, None, 0, 0, 0]))}, ValueError, "labels has missing"),
        ({"over": Labels([0, 0, 0, 0, 2**40])}, MemoryError, None),
        ({"over": Labels(np.full(5, 2**64 - 1, np.uint64))}, MemoryError, "labels"),
        ({"over": Running(), "axis": ()}, ValueError, "one axis"),
    ],
)
def test_refusals(options, error, message):
    with pytest.raises(error, match=message):
        argpeak.argmax(X, **options)


def test_a_mask_makes_minus_one_possible():
    x = np.zeros(256)
    assert argpeak.argmax(x, index_dtype=np.uint8, over=Running()).max() == 0
    for options in ({"where": True}, {"over": Offsets([0, 256])}):
        with pytest.raises(ValueError, match="uint8"):
            argpeak.argmax(x, index_dtype=np.uint8, **options)


def test_times_that_no_unit_holds_are_refused():
    far, fine = np.datetime64("9999-01-01"), np.datetime64("2020-01-01", "ns")
    assert argpeak.argmax([np.datetime64("2021"), fine]) == 0
    with pytest.raises(ValueError, match="overflow"):
        argpeak.max([far, fine])


def test_times_as_users_have_them():
    days = np.array(["2026-03-01", "NaT", "2025-12-31"], "M8[D]")
    assert argpeak.min(days, nan="omit") == days[2]
    assert np.isnat(argpeak.max(days.astype(">M8[s]")))
    out = np.empty((), "M8[D]")
    assert argpeak.max(days, nan="omit", out=out) is out
    assert out == days[0]
    zoned = pd.Series(days).dt.tz_localize("UTC").dt.tz_convert("+05:00")
    assert argpeak.max(zoned, nan="omit") == days[0]
    with pytest.raises(TypeError, match="must have x's"):
        argpeak.max(days, out=np.empty((), "M8[s]"))
    with pytest.raises(TypeError, match="only the orders max and min"):
        argpeak.absmax(days - days[0])
    with pytest.raises(TypeError, match="datetime64"):
        argpeak.max_pool(days, 2)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.int64])
def test_a_mask_in_the_other_memory_order(dtype, instruction_set):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 3, (300, 270)).astype(dtype)
    for where in rng.random(x.shape) < 0.01, np.tri(*x.shape, dtype=bool):
        for axis in 0, 1, None:
            expected = np.where(where.any(axis), np.where(where, x + 1, 0).argmax(axis), -1)
            for mask in where, np.asfortranarray(where):
                assert np.array_equal(argpeak.argmax(x, axis, where=mask), expected)


@pytest.mark.parametrize("shape", [(90_000, 1), (3000, 40)])
def test_long_offsets_with_empty_sets_among_them(shape):
    x = np.random.default_rng(0).integers(-99, 99, shape, np.int32)
    bounds = np.array([0.1, 0.1, 0.3, 0.31, 0.9, 0.9]) * len(x)
    starts, stops = bounds[:-1].astype(int), bounds[1:].astype(int)
    for function in argpeak.argminmax, argpeak.minmax:
        found = function(x, 0, over=Offsets(bounds.astype(int)), ties="last")
        expected = function(x, 0, over=argpeak.Ranges(starts, stops), ties="last")
        assert np.array_equal(found, expected)


@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
@pytest.mark.parametrize("axis", [0, 1, None])
def test_long_rows_under_a_mask_in_the_other_order(dtype, axis, instruction_set):
    rng = np.random.default_rng(0)
    x, where = rng.integers(1, 250, (70, 4133)).astype(dtype), rng.random((70, 4133)) < 0.5
    found = argpeak.argmax(x, axis, where=np.asfortranarray(where))
    np.testing.assert_array_equal(found, (x * where).argmax(axis))


@pytest.mark.parametrize("window", [255, 256, 271, 1000, 2999, 5000])
def test_long_windows_along_one_line(window, instruction_set):
    x = np.random.default_rng(window).integers(0, 400, 3000)
    for center in False, True:
        starts = np.arange(len(x)) - (window // 2 if center else window - 1)
        expected = [max(i, 0) + x[max(i, 0) : i + window].argmax() for i in starts]
        for own in x, x.astype("f4"):
            over = argpeak.Rolling(window, center)
            np.testing.assert_array_equal(argpeak.argmax(own, over=over), expected)
            np.testing.assert_array_equal(argpeak.max(own, over=over), x[expected])


@pytest.mark.parametrize(
    ("shape", "count"),
    [
        ((300_000,), 5),
        ((300_000,), 100_000),
        ((300_000,), 0),
        ((30,), 100_000),
        ((3000, 40), 5),
        ((30, 0), 5),
    ],
)
@pytest.mark.parametrize("dtype", [np.int64, np.int32])
def test_a_label_from_count_up_is_refused_before_any_result(shape, count, dtype):
    labels = np.full(shape[0], -1, dtype)
    labels[-1] = count
    out = np.full((count, *shape[1:]), 7, np.float32)
    with pytest.raises(ValueError, match=rf"labels\[{shape[0] - 1}\] is {count}, .* below count"):
        argpeak.max(np.ones(shape, np.float32), 0, over=Labels(labels, count), out=out)
    assert (out == 7).all()
