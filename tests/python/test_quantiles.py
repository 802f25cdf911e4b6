"""median and quantile on arrays in memory, beside NumPy's."""

import warnings

import numpy as np
import pandas as pd
import pint
import polars as pl
import pyarrow as pa
import pytest
from astropy import units

import argpeak
from samples import DTYPES, FLOATS, any_mask, assert_same_bits, awkward, scattered

PICKING = ["lower", "higher", "nearest"]
METHODS = ["linear", "midpoint", *PICKING]
LEVELS = [0.9, 0, 0.5, 0.25, 1, 0.5, 0.013]


def by_numpy(x, q, axis=None, where=True, nan="omit", **options):
    """NumPy's result in float64. An element that `where` hides is left out as a NaN."""
    wide = np.where(where, x.astype(np.float64), np.nan)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "All-NaN")
        found = np.nanquantile(wide, q, axis, **options)
    is_spoiled = np.any(np.isnan(wide) & where, axis, keepdims=options.get("keepdims", False))
    return np.where(is_spoiled & (nan == "propagate"), np.nan, found)


def assert_close(found, expected):
    assert np.shape(found) == np.shape(expected)
    tolerance = 2e-7 if found.dtype == np.float32 else 1e-13
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=1e-13)


def with_gaps(rng, shape, dtype=np.float32, share=0.2):
    x = rng.standard_normal(shape).astype(dtype)
    x[rng.random(shape) < share] = np.nan
    return x


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("axis", [None, 0, 1, -1, (0, 2), (2, 1), (0, 1, 2)])
def test_axes_masks_and_nans(method, axis):
    rng = np.random.default_rng(0)
    for dtype, nan in (np.float32, "omit"), (np.float64, "propagate"), (np.float16, "omit"):
        x = scattered(rng, with_gaps(rng, (5, 6, 19), dtype, 0.2 if nan == "omit" else 0.01))
        for q, mask in (LEVELS, {}), (0.3, {"where": any_mask(rng, x.shape)}):
            options = {"method": method, "nan": nan, "keepdims": rng.random() < 0.5} | mask
            found = argpeak.quantile(x, q, axis, **options)
            assert_close(found, by_numpy(x, q, axis, **options))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_each_type_gives_its_result_type(dtype):
    x = np.random.default_rng(0).integers(0, 2 if dtype.kind == "b" else 8, (6, 70)).astype(dtype)
    for axis in 0, 1:
        median = argpeak.median(x, axis)
        assert median.dtype == ("f4" if dtype in FLOATS and dtype.itemsize <= 4 else "f8")
        np.testing.assert_array_equal(median, np.median(x.astype(float), axis))
        lower = np.quantile(x.astype(float), LEVELS, axis, method="lower").astype(dtype)
        assert_same_bits(argpeak.quantile(x, LEVELS, axis, method="lower"), lower)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_the_ends_are_the_minimum_and_the_maximum(dtype):
    rng = np.random.default_rng(0)
    for length in 3, 40, 700:
        x = awkward(rng, dtype, (length, 9))
        found = argpeak.quantile(x, [0, 1], 0, method="nearest", nan="omit")
        expected = np.stack(argpeak.minmax(x, 0, nan="omit"))
        is_float = dtype in FLOATS
        np.testing.assert_array_equal(
            *(a.astype(float) if is_float else a for a in (found, expected))
        )


@pytest.mark.parametrize("length", [1, 2, 3, 8, 9, 16, 17, 33, 64, 65, 128, 129, 257, 1001, 5000])
def test_sets_of_each_length_along_rows_and_across_frames(length, instruction_set):
    x = with_gaps(np.random.default_rng(length), (length, 19))
    expected = by_numpy(x, LEVELS, 0)
    assert_close(argpeak.quantile(x, LEVELS, 0, nan="omit"), expected)
    assert_close(argpeak.quantile(x.T.copy(), LEVELS, 1, nan="omit"), expected)


LONG_SETS = {
    "normal": lambda rng, n: rng.standard_normal(n, np.float32),
    "float64": lambda rng, n: 1 + 1e-9 * rng.standard_normal(n),
    "with gaps": with_gaps,
    "rising": lambda rng, n: np.arange(n, dtype=np.int32),
    "constant": lambda rng, n: np.full(n, 2.5, np.float32),
    "mostly zero": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.1),
    "periodic": lambda rng, n: (np.arange(n) % 64).astype(np.float32),
    "bytes": lambda rng, n: rng.integers(0, 256, n, np.uint8),
    "int16": lambda rng, n: rng.integers(-30000, 30000, n, np.int16),
}


@pytest.mark.parametrize("kind", LONG_SETS)
@pytest.mark.parametrize("length", [65_536, 65_537, 600_000])
def test_long_sets(kind, length):
    rng = np.random.default_rng(0)
    x, where = LONG_SETS[kind](rng, length), rng.random(length) < 0.7
    for q in 0.5, LEVELS, rng.random(150):
        assert_close(argpeak.quantile(x, q, nan="omit"), by_numpy(x, q))
    values, indices = argpeak.quantile(
        x, LEVELS, method="higher", where=where, nan="omit", return_indices=True
    )
    assert_close(values, by_numpy(x, LEVELS, where=where, method="higher"))
    assert indices.tolist() == [np.argmax((x == value) & where) for value in values]


@pytest.mark.parametrize("method", PICKING)
@pytest.mark.parametrize("length", [7, 300])
def test_the_index_is_the_first_or_last_with_that_value(method, length):
    x = np.random.default_rng(0).integers(0, 5, (length, 21), np.uint8)
    options = {"method": method, "return_indices": True}
    values, first = argpeak.quantile(x, LEVELS, 0, **options)
    _, last = argpeak.quantile(x, LEVELS, 0, ties="last", index_dtype=np.int16, **options)
    has_value = x == np.quantile(x, LEVELS, 0, method=method)[:, None]
    assert_close(values, by_numpy(x, LEVELS, 0, method=method))
    assert_same_bits(first, has_value.argmax(1))
    assert_same_bits(last, (length - 1 - has_value[:, ::-1].argmax(1)).astype(np.int16))


def test_special_values():
    picked = {"method": "lower", "return_indices": True}
    assert argpeak.quantile([1, np.nan, 2, np.nan], 0, **picked).indices == 1
    assert argpeak.quantile(np.int8([1, 2]), 1, where=np.False_, **picked) == (-128, -1)
    assert argpeak.quantile([0.0, -0.0], [0, 1], **picked).indices.tolist() == [1, 0]
    assert argpeak.median([np.inf, np.inf]) == argpeak.median([1, np.inf]) == np.inf
    assert argpeak.median([1.7e308, -1.7e308]) == 0
    assert argpeak.median(np.int8([127, 126])) == 126.5
    assert argpeak.quantile([2**62 + 1, 2**62 + 3, 0], 0.5, method="lower") == 2**62 + 1
    assert argpeak.median(np.zeros((0, 3)), 1).shape == (0,)
    assert argpeak.quantile(np.zeros((2, 3)), [], 1).shape == (0, 2)


LABELS = np.random.default_rng(0).choice([-1, 0, 1, 3], 50)


@pytest.mark.parametrize(
    ("over", "labels", "count"),
    [
        (argpeak.Blocks(8), np.arange(50) // 8, 7),
        (argpeak.Offsets([2, 9, 9, 45]), np.repeat([-1, 0, 2, -1], [2, 7, 36, 5]), 3),
        (argpeak.Labels(LABELS, 5), LABELS, 5),
    ],
)
@pytest.mark.parametrize("method", ["linear", "nearest"])
def test_groups(over, labels, count, method):
    rng = np.random.default_rng(0)
    x, where = with_gaps(rng, (3, 50, 5)), rng.random((50, 5)) < 0.8
    members = [where & (labels == group)[:, None] for group in range(count)]
    expected = np.stack([by_numpy(x, LEVELS, 1, own, method=method) for own in members], 2)
    found = argpeak.quantile(x, LEVELS, 1, method=method, where=where, over=over, nan="omit")
    assert_close(found, expected)


@pytest.mark.parametrize("dtype", [np.float64, np.int16])
def test_a_masked_array(dtype):
    rng = np.random.default_rng(0)
    x = np.ma.array(rng.integers(0, 99, (6, 4)).astype(dtype), mask=rng.random((6, 4)) < 0.3)
    x[:, 2] = np.ma.masked
    expected = np.ma.median(x, 0).tolist()
    assert argpeak.median(x, 0).tolist() == expected
    assert argpeak.quantile(x, [0.5, 1], 0).tolist() == [expected, x.max(0).tolist()]
    values, indices = argpeak.quantile(x, 0, 0, method="lower", return_indices=True)
    assert (values.tolist(), indices[2]) == (x.min(0).tolist(), -1)
    assert argpeak.median(x[:, 2]) is np.ma.masked


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([4, None, 1, 9, 6], dtype=float),
        pd.Series([4, None, 1, 9, 6], dtype="Int64"),
        pd.Series([4, None, 1, 9, 6], dtype="Float32"),
        pl.Series([4, None, 1, 9, 6]),
        pl.Series([4.0, None, 1.0, 9.0, 6.0]),
        pa.chunked_array([[4, None], [1, 9, 6]]),
    ],
)
def test_a_null_in_a_column_is_left_out(column):
    assert argpeak.median(column) == 5
    assert argpeak.quantile(column, [0, 0.25]).tolist() == [1, 3.25]
    assert argpeak.quantile(column, 0.5, method="higher", return_indices=True) == (6, 4)
    assert argpeak.median(column, over=argpeak.Labels([0, 0, 1, 1, 0])).tolist() == [5, 5]


def test_a_table():
    frame = pd.DataFrame(with_gaps(np.random.default_rng(0), (30, 3), float))
    assert_close(argpeak.quantile(frame, LEVELS, 0), frame.quantile(LEVELS).to_numpy())


def test_times():
    days = np.array(["2024-03-01", "NaT", "2024-01-01", "2024-02-01"], "M8[D]")
    assert_same_bits(argpeak.quantile(days, [0.5, 1], method="lower", nan="omit"), days[[3, 0]])
    assert np.isnat(argpeak.quantile(days, 0.5, method="lower"))
    waits = pd.Series(days - days[2])
    assert argpeak.quantile(waits, 0.5, method="nearest") == waits.median()


@pytest.mark.parametrize("metre", [units.m, pint.UnitRegistry().m], ids=["astropy", "pint"])
def test_a_unit_is_kept(metre):
    lengths = np.array([4.0, 1, 9, 6]) * metre
    assert argpeak.median(lengths) == 5 * metre
    assert argpeak.quantile(lengths, 1, method="lower", return_indices=True) == (9 * metre, 2)


@pytest.mark.parametrize("spell", [tuple, np.array, np.float32, pd.Series, pl.Series])
def test_q_may_be_any_sequence(spell):
    assert argpeak.quantile([0, 8], spell([0.75, 0.25])).tolist() == [6, 2]


def test_out_is_filled_and_the_input_is_unchanged():
    x = np.random.default_rng(0).random((9, 40))
    before, out = x.copy(), np.zeros((40, 2)).T
    assert argpeak.quantile(x, [0.1, 0.6], 0, out=out) is out
    assert_close(out, np.quantile(before, [0.1, 0.6], 0))
    assert_same_bits(x, before)


def test_tensors(torch):
    x, q = torch.randn(7, 30, generator=torch.manual_seed(0)), torch.tensor([0.1, 0.5])
    torch.testing.assert_close(argpeak.quantile(x, q, 1), x.quantile(q, 1))
    torch.testing.assert_close(argpeak.median(x.bfloat16(), 0), x.bfloat16().float().median(0)[0])
    found = argpeak.quantile(x, 0.5, 0, method="lower", return_indices=True)
    torch.testing.assert_close(tuple(found), tuple(x.median(0)))
    with pytest.raises(ValueError, match="detach"):
        argpeak.median(x.requires_grad_())


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"q": 95}, ValueError, "q is 95.*percentage, pass 0.95"),
        ({"q": [0.5, -0.1]}, ValueError, r"q\[1\] is -0.1, but must be from 0 to 1$"),
        ({"q": np.nan}, ValueError, "q is nan"),
        ({"q": [[0.5]]}, ValueError, "^q"),
        ({"q": "0.5"}, ValueError, "^q"),
        ({"q": None}, ValueError, "^q"),
        ({"method": "hazen"}, ValueError, "method.*'linear'.*hazen"),
        ({"return_indices": True}, ValueError, "no index.*'lower'"),
        ({"over": argpeak.Rolling(2), "axis": 0}, ValueError, "Blocks, Offsets"),
        ({"over": argpeak.Blocks(2)}, ValueError, "axis"),
        ({"axis": 2}, np.exceptions.AxisError, "out of bounds"),
        ({"where": np.ones(2, bool)}, ValueError, "where has shape"),
        ({"x": np.zeros((0, 3)), "axis": 0}, ValueError, "axis 0"),
        ({"x": np.zeros(3, "M8[s]")}, TypeError, "times.*'lower'"),
        ({"x": np.zeros(3, complex)}, TypeError, "complex"),
        ({"out": np.zeros((), np.int64)}, TypeError, "float64"),
    ],
)
def test_bad_arguments(options, error, words):
    with pytest.raises(error, match=words):
        argpeak.quantile(**{"x": np.zeros((2, 3), np.int64), "q": 0.5} | options)


@pytest.mark.parametrize("shape", [(5, 1), (5, 40), (70_000, 1)])
def test_the_index_of_a_spoiled_set_is_its_first_nan(shape):
    x = np.ones(shape)
    x[[1, 3]] = np.nan
    found = argpeak.quantile(x, [0, 0.5], 0, method="lower", ties="last", return_indices=True)
    assert (found.indices == 1).all()
