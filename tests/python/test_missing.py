"""Masked arrays, and pandas, Arrow and Polars columns with nulls."""

import datetime
import decimal
import tracemalloc

import ml_dtypes
import nanoarrow
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr

import argpeak
from argpeak._arrays import arrow
from argpeak._chunked import memory, tiles
from samples import FLOATS, any_mask, as_tuple, assert_same_bits, awkward


def sliced_chunks(values, kind):
    padded = pa.array([None] * 3 + list(values) + [None], kind)[3:-1]
    return pa.chunked_array([padded[:1], padded[1:1], padded[1:]])


COLUMNS = {
    "arrow": pa.array,
    "chunks": sliced_chunks,
    "polars": lambda values, kind: pl.from_arrow(sliced_chunks(values, kind), rechunk=False),
    "pandas on arrow": lambda values, kind: pd.Series(values, dtype=pd.ArrowDtype(kind)),
    "pandas": lambda values, kind: pd.Series(pd.array(values)),
}


@pytest.fixture(params=COLUMNS)
def column(request):
    return COLUMNS[request.param]


def test_null_integers_are_masked(column):
    x = column([2**53, None, 2**53 + 1], pa.int64())
    assert [argpeak.argmax(x), argpeak.argmax(x, nan="omit"), argpeak.argmin(x)] == [2, 2, 0]
    assert argpeak.minmax(x) == (2**53, 2**53 + 1)
    assert argpeak.max(x, over=argpeak.Blocks(1)).tolist() == [2**53, None, 2**53 + 1]
    assert argpeak.topk(x, 3).values.tolist() == [2**53 + 1, 2**53, None]
    assert argpeak.argmin(column([None, True, False], pa.bool_())) == 2
    with pytest.raises(ValueError, match="missing integers"):
        argpeak.max_pool(x, 2)


@pytest.mark.parametrize("nan", [None, "omit", "propagate"])
def test_a_null_never_competes(column, nan):
    x = column([1.5, None, 2.5], pa.float64())
    assert (argpeak.argmax(x, nan=nan), argpeak.argmin(x, nan=nan)) == (2, 0)
    assert_same_bits(argpeak.max(x, over=argpeak.Blocks(1), nan=nan), [1.5, np.nan, 2.5])
    assert type(argpeak.max(x, over=argpeak.Blocks(1), nan=nan)) is np.ndarray
    assert argpeak.topk(x, 3, nan=nan).values.tolist() == [2.5, 1.5, -np.inf]
    assert_same_bits(argpeak.max_pool(x, 2, 1, nan="propagate"), [np.nan, np.nan])
    assert argpeak.max_pool(x, 2, 1).tolist() == [1.5, 2.5]


@pytest.mark.parametrize("make", [pl.Series, pa.array, pd.Series, pd.Index, xr.DataArray])
def test_nan_follows_the_library(make):
    x = make([1.0, np.nan, 3.0])
    assert (argpeak.argmax(x), argpeak.argmax(x, nan="propagate")) == (2, 1)
    assert argpeak.argmax(np.asarray(x)) == 1


def test_null_times(column):
    noon = datetime.datetime(2026, 1, 1, 12, tzinfo=datetime.timezone.utc)
    times = column([None, noon, noon - datetime.timedelta(1)], pa.timestamp("us", "Asia/Tokyo"))
    assert argpeak.max(times, nan="omit") == np.datetime64("2026-01-01T12")
    is_nat = isinstance(times.dtype if hasattr(times, "isna") else None, pd.DatetimeTZDtype)
    assert argpeak.argmin(times, nan="propagate") == (0 if is_nat else 2)
    spans = column([datetime.timedelta(2), None, datetime.timedelta(1)], pa.duration("ms"))
    assert argpeak.min(spans, nan="omit") == np.timedelta64(1, "D")


def test_a_null_in_where_is_false(column):
    assert argpeak.argmax([1, 9, 2], where=column([True, None, True], pa.bool_())) == 2


def test_dates():
    assert argpeak.max(pl.Series([datetime.date(2026, 5, 1), None]), nan="omit") == np.datetime64(
        "2026-05-01"
    )


@pytest.mark.parametrize(
    "table", [pl.DataFrame, pa.table, lambda x: pd.DataFrame(x, dtype="Int64")]
)
def test_tables_with_nulls(table):
    x = table({"a": [9, None, 2**60 + 1, 2**60], "b": [9, None, None, None]})[1:]
    values, indices = argpeak.max(x, 0, return_indices=True)
    assert (values.tolist(), indices.tolist()) == ([2**60 + 1, None], [1, -1])


@pytest.mark.parametrize("table", [pl.DataFrame, pa.table, pd.DataFrame])
def test_tables_of_mixed_types(table):
    assert argpeak.argmax(table({"id": [1, 2], "score": [2.5, 1]}), 0).tolist() == [1, 0]
    for ids in ([2**60, 2**60 + 1], [0, 2**63 - 1]):
        with pytest.raises(ValueError, match="round to float64"):
            argpeak.argmax(table({"id": ids, "score": [1.0, 2.0]}), 0)
    with pytest.raises(TypeError, match="all numbers or all times"):
        argpeak.argmax(table({"id": [1], "span": [datetime.timedelta(1)]}))


def test_dates_in_pandas_on_arrow():
    days = pd.Series([None, datetime.date(2021, 1, 1)], dtype="date32[pyarrow]")
    assert argpeak.max(days, nan="omit") == np.datetime64("2021-01-01")


ALTERED_BY_NUMPY = [
    (pa.chunked_array([pa.array([30, None, 40]).dictionary_encode()]), "dictionary"),
    (pa.table({"a": pa.array([30, None, 40]).dictionary_encode()}), "column 'a'.*dictionary"),
    (pl.DataFrame({"a": [decimal.Decimal(2**53 + 1)], "b": [1.0]}), "column 'a'.*decimal"),
    (pl.DataFrame({"a": [datetime.time(1)], "b": [1.0]}), "column 'a'.*time"),
    (pl.DataFrame({"a": [1], "b": [None]}), "column 'b'"),
]


@pytest.mark.parametrize(("x", "message"), ALTERED_BY_NUMPY)
def test_other_arrow_types_are_named(x, message):
    with pytest.raises(TypeError, match=f"(?i){message}"):
        argpeak.argmax(x)


@pytest.mark.parametrize(
    "make",
    [
        lambda rows: pl.Series(rows, dtype=pl.Array(pl.Int64, 2)),
        lambda rows: pa.array([[0, 0], *rows], pa.list_(pa.int64(), 2))[1:],
    ],
)
def test_a_column_of_tensors_is_an_array(make):
    assert argpeak.argmax(make([[1, 5], [7, 2]])) == 2
    x = make([[None, -5], None, [2**60, 2**60 + 1]])
    assert argpeak.argmax(x, 1).tolist() == [1, -1, 1]


def test_a_column_of_records_is_no_table():
    for x in (pl.Series([{"a": 1, "b": 2}]), pa.array([{"a": 1, "b": 2}])):
        with pytest.raises(TypeError, match=r"(?i)struct"):
            argpeak.max(x)


@pytest.mark.parametrize("version", ["0.20.31", "1.0.0"])
def test_an_old_polars_is_refused(monkeypatch, version):
    monkeypatch.setattr(pl, "__version__", version)
    for x in pl.Series([1, 2]), pl.DataFrame({"a": [1]}):
        with pytest.raises(ValueError, match=f"Polars {version}, but argpeak needs 1.1 or later"):
            argpeak.max(x)


def test_only_unknown_arrow_objects_need_nanoarrow(monkeypatch):
    monkeypatch.setattr(arrow, "find_spec", lambda _: None)
    assert argpeak.argmax(pl.Series([3, None, 5])) == argpeak.argmax(pa.array([3, None, 5])) == 2
    with pytest.raises(ValueError, match="pip install nanoarrow"):
        argpeak.argmax(nanoarrow.Array([3, 5], nanoarrow.int8()))


@pytest.mark.parametrize("table", [pl.from_pandas, pa.table, pd.DataFrame])
def test_times_with_and_without_a_zone_are_not_compared(table):
    days = pd.date_range("2026-01-01", periods=2)
    zoned = {"tokyo": days.tz_localize("Asia/Tokyo"), "lima": days.tz_localize("America/Lima")}
    assert argpeak.argmax(table(pd.DataFrame(zoned)), 1).tolist() == [1, 1]
    with pytest.raises(TypeError, match="with a zone and times without"):
        argpeak.argmax(table(pd.DataFrame(zoned | {"naive": days})), 1)


def test_masked_arrays():
    assert argpeak.argmin(np.ma.array([0.5, np.inf, np.inf], mask=[1, 0, 0])) == 1
    x = np.ma.array([[1, 2], [3, 4]], ">i2", mask=[[1, 1], [0, 1]])
    values, indices = argpeak.max(x, 1, return_indices=True, index_dtype=np.uint8)
    assert (values.tolist(), type(indices), indices.tolist()) == ([None, 3], np.ndarray, [255, 0])
    assert argpeak.max(x[0]) is np.ma.masked
    assert type(argpeak.max(x)) is np.int16
    assert argpeak.max(x, 1, out=np.empty(2, np.int16)).tolist() == [-(2**15), 3]
    halves = np.ma.array(x.data.astype(FLOATS[1]), mask=x.mask)
    assert np.isnan(argpeak.max(halves, 1).filled()).tolist() == [True, False]
    assert argpeak.argmax(x, where=x < 9) == 2
    assert argpeak.argmax(x, where=[False, True]) == -1
    with pytest.raises(TypeError, match="must be bool"):
        argpeak.argmax(x, where=[0, 1])


@pytest.mark.parametrize("order", ["max", "min", "absmax", "absmin"])
@pytest.mark.parametrize("dtype", [*FLOATS, ml_dtypes.float8_e4m3fn, np.int8, bool])
def test_a_rank_that_too_few_reach_is_masked(dtype, order):
    x = np.ma.array(np.array([[1, 2, 3], [0, 0, 0]]).astype(dtype), mask=[[0, 1, 1], [0, 0, 1]])
    for values in (
        argpeak.kth(x, 2, 1, order=order),
        argpeak.kth(x, 2, 1, order=order, return_indices=True, index_dtype=np.uint8).values,
        argpeak.topk(x, 2, order=order).values[:, 1],
    ):
        assert values.mask.tolist() == [True, False]
        assert values.data[1] == 0
    assert argpeak.kth(x, 4, order=order) is np.ma.masked


def test_an_infinite_rank_is_not_masked():
    assert argpeak.kth(np.ma.array([1, -np.inf, 5], mask=[0, 0, 1]), 2) == -np.inf


@pytest.mark.parametrize(
    "make",
    [
        *[pd.Series, pd.Index, pl.Series, pa.array, xr.DataArray],
        lambda values: pl.Series(values).scatter(3, None),
        lambda values: pa.chunked_array([values[:2], values[2:]]),
    ],
)
def test_a_nan_that_its_library_omits_weighs_nothing(make):
    values = np.array([1, np.nan, 3, np.nan, 2])
    x, is_number = make(values), ~np.isnan(values)
    assert argpeak.most_likely(x).indices == 2
    assert argpeak.most_likely(x, k=4).indices.tolist() == [2, 4, 0, -1]
    for where in None, values != 3, pl.Series([True, True, None, True, True]):
        allowed = is_number if where is None else is_number & (values != 3)
        for k in None, 4:
            expected = argpeak.most_likely(values, k=k, where=allowed)
            np.testing.assert_array_equal(argpeak.most_likely(x, k=k, where=where), expected)
        for uniform in 0, 0.7, 0.999:
            expected = argpeak.sample(values, where=allowed, uniform=uniform)
            assert argpeak.sample(x, where=where, uniform=uniform) == expected
    with pytest.raises(TypeError, match="must be bool"):
        argpeak.most_likely(x, where=np.ones(5))


def test_a_row_of_omitted_nans_is_an_empty_set():
    x = pd.DataFrame([[np.nan, np.nan], [np.nan, 4]])
    np.testing.assert_array_equal(argpeak.most_likely(x), ([0, 1], [-1, 1]))
    with pytest.raises(ValueError, match=r"logits\[0, :\] has nothing above -inf"):
        argpeak.sample(x)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float32"])
def test_pieces_change_no_bit(monkeypatch, dtype):
    rng = np.random.default_rng(0)
    for _ in range(150):
        data = awkward(rng, np.dtype(dtype), rng.integers(1, 9, rng.integers(1, 4)))
        hidden, where = rng.random(data.shape) < 0.4, any_mask(rng, data.shape)
        order = rng.choice(["max", "min", "absmax", "absmin"])
        axis = rng.integers(data.ndim)
        function, options = [
            (getattr(argpeak, order), {"axis": axis, "keepdims": True}),
            (getattr(argpeak, order), {"return_indices": True}),
            (argpeak.minmax, {}),
            (
                argpeak.topk,
                {"k": rng.integers(min(data.shape[axis], 2) + 1), "axis": axis, "order": order},
            ),
        ][rng.integers(4)]
        options |= {"nan": rng.choice(["propagate", "omit"]), "ties": rng.choice(["first", "last"])}
        expected = function(data, where=where & ~hidden, **options)
        for module in (memory, tiles):
            monkeypatch.setattr(module, "PIECE_BYTES", int(rng.integers(1, 30)))
        found = as_tuple(function(np.ma.array(data, mask=hidden), where=where, **options))
        for one, wanted in zip(found, as_tuple(expected), strict=True):
            if one is not np.ma.masked:
                assert_same_bits(np.ma.getdata(one), wanted)


@pytest.mark.parametrize("dtype", ["int64", "float64"])
def test_a_long_column_is_expanded_in_pieces(dtype):
    numbers = np.arange(8_000_000, dtype=dtype)
    x = pa.chunked_array([pa.array(numbers, mask=numbers % 7 == 0)] * 2)
    tracemalloc.start()
    assert argpeak.argmax(x, nan="omit", ties="last") == 15_999_998
    assert argpeak.topk(x, 2, order="min", nan="omit").indices.tolist() == [1, 8_000_001]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < numbers.nbytes / 4
