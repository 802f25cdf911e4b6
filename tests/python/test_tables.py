"""best_rows, windows of time and sparse arrays, each beside its peer on seeded random input."""

import datetime
import subprocess
import sys

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import xarray as xr

import argpeak
import argpeak.pandas
from argpeak import Ranges, Rolling
from argpeak.pandas import best_rows
from samples import as_tuple, assert_same_bits


@pytest.fixture
def frame():
    rng, n = np.random.default_rng(0), 400
    names = pd.Series(rng.choice(["b", "a", "c", None], n))
    columns = {
        "name": names,
        "kind": names.astype(pd.CategoricalDtype(["z", "c", "b", "a"])),
        "id": rng.choice([20240101, -5, 20231231], n),
        "many": rng.integers(0, 150, n),
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 90, n), "D"),
        "loss": np.where(rng.random(n) < 0.2, np.nan, rng.integers(0, 20, n)),
        "count": pd.array(rng.choice([2**60, 2**60 + 1, None], n), "Int64"),
        "row": np.arange(n),
    }
    return pd.DataFrame(columns).set_axis(pd.Index(rng.integers(0, 9, n), name="level"))


@pytest.mark.parametrize("k", [0, 1, 3, 10**9])
@pytest.mark.parametrize("column", ["loss", "count", "day"])
@pytest.mark.parametrize("by", ["name", "kind", "id", "many", "level", ["kind", "id"], ["name"]])
def test_best_rows_are_those_of_a_sort(frame, column, by, k):
    groups = frame.groupby(by, sort=False, observed=True).row.transform("min").to_numpy()
    for order, ties in ("max", "first"), ("min", "last"):
        ranked = frame.assign(group=groups).dropna(subset=[column, "group"])
        ranked = ranked.sort_values(
            ["group", column, "row"], ascending=[True, order == "min", ties == "first"]
        )
        expected = ranked.groupby("group").head(k).drop(columns="group")
        pd.testing.assert_frame_equal(
            best_rows(frame, column, by=by, k=k, order=order, ties=ties), expected
        )


@pytest.mark.parametrize("others", [[], ["side"]])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_a_grouper_of_shuffled_and_missing_times(others, is_sorted):
    rng = np.random.default_rng(4)
    times = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 9000, 300), "s"))
    times[rng.random(300) < 0.1] = pd.NaT
    table = pd.DataFrame({"at": times, "side": rng.integers(0, 2, 300), "score": rng.random(300)})
    table = table.sort_values("at") if is_sorted else table
    table.index = rng.integers(0, 5, 300)
    found = best_rows(table, "score", by=[pd.Grouper(key="at", freq="min"), *others], k=2)
    expected = best_rows(table, "score", by=[table["at"].dt.floor("min").to_numpy(), *others], k=2)
    assert found.equals(expected)


def test_other_keys_and_bad_arguments(frame):
    expected = best_rows(frame, "loss", by=frame.day.dt.month.to_numpy())
    assert best_rows(frame, "loss", by=pd.Grouper(key="day", freq="MS")).equals(expected)
    assert best_rows(frame[:0], "loss", by="name", k=2).equals(frame[:0])
    for options, error in ({"by": "absent"}, KeyError), ({"by": "id", "k": -1}, ValueError):
        with pytest.raises(error):
            best_rows(frame, "loss", **options)
    with pytest.raises(TypeError, match="must be a pandas DataFrame"):
        best_rows(pl.DataFrame({"a": [1]}), "a", by="a")


@pytest.mark.parametrize(("module", "needed"), [("pandas", "pandas"), ("transformers", "torch")])
def test_a_missing_library_names_its_extra(module, needed):
    code = f"import sys; sys.modules['{needed}'] = None; import argpeak.{module}"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert f"pip install 'argpeak[{module}]'" in done.stderr


@pytest.mark.parametrize("span", ["30D", "1h30min", "36h", "1ns", "100000D"])
def test_windows_of_time_are_pandas(span):
    rng = np.random.default_rng(1)
    hours = rng.choice([0, 1, 1, 1, 30, 2000], 9000, p=[0.1, 0.3, 0.3, 0.2, 0.099, 0.001]).cumsum()
    times = np.datetime64("2020-01-01", "ns") + hours.astype("m8[h]")
    table = pd.DataFrame(
        np.where(rng.random((9000, 7)) < 0.1, np.nan, rng.random((9000, 7))), times
    )
    expected = table.rolling(span).max().to_numpy()
    zoned = table.index.tz_localize("UTC").tz_convert("Asia/Tokyo")
    for on in times, times.astype("M8[h]"), zoned, pl.Series(times), xr.DataArray(times):
        np.testing.assert_array_equal(
            argpeak.max(table[0], over=Rolling(span, on=on)), expected[:, 0]
        )
    values, rows = argpeak.max(
        table, 0, over=Rolling(pd.Timedelta(span), on=times), return_indices=True
    )
    np.testing.assert_array_equal(values, expected)
    np.testing.assert_array_equal(
        table[3].to_numpy()[rows[:, 3]][rows[:, 3] >= 0], values[rows[:, 3] >= 0, 3]
    )


@pytest.mark.parametrize(
    ("span", "seconds"),
    [
        *[(text, 1800) for text in ("30 mins", "30mins", " 30 minutes ", ".5h", "0.5 hours")],
        *[("2 hrs", 7200), ("1 h 30 min", 5400), ("2 days", 172800), ("min", 60), ("9 secs", 9)],
        *[(pd.offsets.Minute(30), 1800), (pd.offsets.Day(2), 172800), (pd.offsets.Milli(3000), 3)],
    ],
)
def test_a_span_has_exactly_the_length_that_it_spells(span, seconds):
    end = seconds * 10**9
    times = np.array([0, end - 1, end], "M8[ns]")
    assert argpeak.argmax([3, 2, 1], over=Rolling(span, on=times)).tolist() == [0, 0, 1]
    with pytest.raises(ValueError, match="needs on="):
        argpeak.argmax([3, 2, 1], over=Rolling(span))


@pytest.mark.parametrize(
    "span",
    [
        *["2hs", "3Ds", "1h min", "1 30min", "5 m s", "1h30", "30m", "1MS", "1e3s", "-1D", ""],
        *[pd.offsets.MonthEnd(), pd.offsets.BDay(2), pd.DateOffset(months=1)],
    ],
)
def test_a_span_is_never_guessed(span):
    with pytest.raises(ValueError, match="must be a fixed length of time"):
        argpeak.max([1, 2, 3], over=Rolling(span, on=DAYS))


@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize("times", [np.array([0, 1, 2], "M8[s]"), np.arange(3.0)])
def test_a_missing_time_in_the_index_is_named(times, position):
    x = pd.Series([1, 2, 3], pd.Index(times).where(np.arange(3) != position))
    with pytest.raises(ValueError, match=f"no time at position {position}"):
        argpeak.max(x, over=Rolling("1D" if times.dtype.kind == "M" else 1, on=x.index))


def test_spans_of_other_kinds():
    x, days = np.array([9, 1, 2, 0]), np.array([0, 1, 2, 5])
    for span, on in (
        (2, days),
        (1.5, days.astype(np.uint8)),
        (0.2, days / 10 + 0.01 * days),
        (2, days.astype(np.uint64) + np.uint64(2**63 - 1)),
        (datetime.timedelta(hours=25), days.astype("M8[D]")),
        (np.timedelta64(2, "m"), (60 * days).astype("m8[s]")),
        ("32D", days.astype("M8[M]")),
    ):
        assert argpeak.argmax(x, over=Rolling(span, on=on)).tolist() == [0, 0, 2, 3], span
    assert argpeak.argmax(x, over=Ranges([0, 1, 1, 4], [0, 2, 4, 4])).tolist() == [-1, 1, 2, -1]


DAYS = np.array([0, 1, 2], "M8[D]")


@pytest.mark.parametrize(
    ("over", "message"),
    [
        (Rolling("1D", on=DAYS[::-1]), "on falls at position 1"),
        (Rolling("1D", on=np.array(["NaT", 1, 2], "M8[D]")), "no time at position 0"),
        (Rolling("1D", on=np.array([1, 2, "NaT"], "M8[D]")), "no time at position 2"),
        (Rolling(1, on=[0, np.nan, 1]), "no time at position 1"),
        (Rolling(1, on=pl.Series([0, 1, None])), "no time at position 2"),
        (Rolling("1D", on=DAYS[:2]), "one time for each of the 3 positions"),
        (Rolling("1M", on=DAYS), "must be a fixed length of time"),
        (Rolling(3, on=DAYS), "must be a fixed length of time"),
        (Rolling("1D", on=[1, 2, 3]), "span must be one too"),
        (Rolling("0D", on=DAYS), "must be above 0"),
        (Rolling("1D", True, on=DAYS), "center must be False"),
        (Rolling(1, on=pd.Series([1, 2, 3], [2, 1, 0])), "different indexes"),
        (Ranges([1, 0], [2, 2]), r"starts\[1\] is 0, but must be from 1"),
        (Ranges([0, 2], [1, 1]), r"stops\[1\] is 1, but must be from 2"),
        (Ranges([0], [4]), r"stops\[0\] is 4"),
        (Ranges([0], [1, 2]), "each set needs one of each"),
    ],
)
def test_bad_windows(over, message):
    with pytest.raises(ValueError, match=message):
        argpeak.max(pd.Series([1, 2, 3]), over=over)


def test_dask_refuses_ranges():
    with pytest.raises(ValueError, match="x is lazy"):
        argpeak.max(da.ones(3), over=Rolling("1D", on=DAYS))


def untidy(dense, rng):
    """CSR with duplicates, unsorted columns and stored zeros."""
    rows, columns = np.nonzero((dense != 0) | (rng.random(dense.shape) < 0.2))
    twice = rng.permutation(2 * len(rows))
    twice = twice[np.argsort(np.tile(rows, 2)[twice], kind="stable")]
    data = np.r_[dense[rows, columns], np.zeros(len(rows), dense.dtype)][twice]
    indptr = np.r_[0, 2 * np.bincount(rows, minlength=len(dense)).cumsum()]
    return scipy.sparse.csr_array((data, np.tile(columns, 2)[twice], indptr), dense.shape)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint16, np.float32, np.float64])
def test_sparse_arrays_give_the_dense_results(dtype):
    rng = np.random.default_rng(2)
    names = ["max", "min", "absmax", "absmin", "argmax", "argabsmin", "minmax", "argminmax"]
    forms = [scipy.sparse.csc_matrix, scipy.sparse.coo_array, scipy.sparse.lil_array]
    for _ in range(150):
        shape = rng.integers(1, 7, 2)
        dense = (
            rng.choice([-128, -1, 1, 2], shape) * (rng.random(shape) < rng.random() * 1.3)
        ).astype(dtype)
        if dense.dtype.kind == "f":
            dense[rng.random(shape) < rng.choice([0, 0.2, 0.95])] = np.nan
        x = untidy(dense, rng) if rng.random() < 0.5 else rng.choice(forms)(dense)
        before = x.copy()
        name, axis = rng.choice(names), [None, 0, 1, -1, (0, 1)][rng.integers(5)]
        rules = {"nan": rng.choice(["omit", "propagate"]), "ties": rng.choice(["first", "last"])}
        rules["keepdims"] = rng.random() < 0.3
        if not name.startswith(("arg", "minmax")):
            rules["return_indices"] = rng.random() < 0.5
        found, expected = (
            as_tuple(getattr(argpeak, name)(one, axis, **rules)) for one in (x, dense)
        )
        for one, wanted in zip(found, expected, strict=True):
            assert type(one) is type(wanted)
            assert_same_bits(one, wanted)
        if x.format == "csr":
            assert np.array_equal(x.indices, before.indices)


@pytest.mark.parametrize("form", ["dia", "bsr", "coo", "csc", "csr", "dok", "lil"])
def test_every_sparse_format_along_every_axis(form):
    rng = np.random.default_rng(3)
    for _ in range(60):
        # The stored diagonals may be shorter or longer than the array.
        shape, offsets = tuple(rng.integers(1, 5, 2)), rng.permutation(9)[:3] - 4
        diagonals, dense = rng.integers(-9, 9, (3, rng.integers(1, 8))), np.zeros(shape, int)
        for (i, column), value in np.ndenumerate(diagonals):
            if column < shape[1] and 0 <= column - offsets[i] < shape[0]:
                dense[column - offsets[i], column] = value
        x = scipy.sparse.dia_array((diagonals, offsets), shape)
        x = x if form == "dia" else x.tocoo().asformat(form)
        for axis in 0, 1, None:
            found = argpeak.max(x, axis, return_indices=True)
            np.testing.assert_array_equal(found, (dense.max(axis), dense.argmax(axis)))


def test_a_sparse_reduction_fills_a_tensor_or_leaves_it_alone(torch):
    x = scipy.sparse.csr_array([[0, -2, 3.0], [0, 7, 0]])
    values, indices = torch.full((2,), 9.0, dtype=torch.float64), torch.full((2,), 9).byte()
    for unfit in torch.zeros(3).int(), torch.zeros(2).bfloat16(), np.broadcast_to(0, 2):
        with pytest.raises((TypeError, ValueError), match=r"out\[1\]"):
            argpeak.max(x, 1, return_indices=True, out=(values, unfit))
        assert values.tolist() == [9, 9]
    assert argpeak.max(x, 1, return_indices=True, out=(values, indices)).values is values
    assert (values.tolist(), indices.tolist()) == ([3, 7], [2, 1])
    assert argpeak.argmax(x, out=torch.tensor(9)) == 4


def test_a_sparse_array_is_never_made_dense():
    x = scipy.sparse.csr_array(([-1.0, 5.0], ([0, 2], [0, 10**11])), (3, 10**12))
    assert argpeak.argmax(x, 1, out=np.empty(3, np.int64)).tolist() == [1, 0, 10**11]
    assert argpeak.argmin(x, 1, ties="last").tolist() == [0, 10**12 - 1, 10**12 - 1]
    assert argpeak.argmax(x) == 2 * 10**12 + 10**11
    with pytest.raises(ValueError, match="x is sparse, so where must be None"):
        argpeak.max(x, where=np.array(True))


def test_a_span_needs_times_in_the_order_of_x():
    times = pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-05"])
    price, span = pd.Series([4.0, 3, 2], times), argpeak.Rolling("2D", on=times)
    with pytest.raises(ValueError, match="another order"):
        argpeak.max(price[::-1], over=span)
    with pytest.raises(ValueError, match="needs on="):
        argpeak.max(price, over=argpeak.Rolling("2D"))
    assert span in {argpeak.Rolling("2D", on=times), argpeak.Rolling("2D", on=times[1:])}


def test_a_sparse_array_costs_only_what_it_stores_and_is_never_written():
    tall = scipy.sparse.csc_array(([1.0], ([7], [1])), shape=(10**12, 2))
    assert argpeak.max(tall, return_indices=True) == (1, 15)
    x = scipy.sparse.csr_array([[0, -2, -1], [0, 0, 0], [0, 0, 5]])
    with pytest.raises(ValueError, match="overlaps"):
        argpeak.max(x, 1, out=x.data)


def test_best_rows_takes_a_narrow_k_and_names_a_bad_column():
    frame = pd.DataFrame({"key": np.arange(900) % 300, "loss": np.arange(900), "name": "a"})
    assert len(argpeak.pandas.best_rows(frame, "loss", by="key", k=np.int8(2))) == 600
    for names in frame, frame.astype({"name": object}):
        with pytest.raises(TypeError, match="column 'name'"):
            argpeak.pandas.best_rows(names, "name", by="key")


def test_the_max_of_a_sparse_array_with_more_elements_than_an_index_can_count():
    import scipy.sparse

    places = np.array([5, 2**32 - 1, 5])
    x = scipy.sparse.coo_array(([-2.0, -7, -1], (places, places)), shape=(2**32, 2**32))
    assert argpeak.minmax(x) == (-7, 0)
    assert argpeak.absmax(x) == 7
    with pytest.raises(ValueError, match="too large for indices"):
        argpeak.argmax(x)
