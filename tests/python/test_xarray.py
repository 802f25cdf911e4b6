"""argpeak.xarray beside xarray's own idxmax, median and quantile."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from dask import is_dask_collection

from argpeak.xarray import idxmax, idxmin, median, quantile

DAYS = pd.date_range("2020-12-20", periods=30)


def weather(labels=DAYS, dtype=float):
    values = np.random.default_rng(0).integers(0, 9, (3, 30, 2)).astype(dtype)
    if dtype is float:
        values[0, :, 0] = values[1, ::3] = values[2, :12, 1] = np.nan
    coordinates = {
        "time": labels,
        "x": [5, 6, 7],
        "height": 2,
        "week": ("time", np.arange(30) // 7),
    }
    return xr.DataArray(values, coordinates, ["x", "time", "y"], "heat", {"units": "K"})


@pytest.fixture(autouse=True)
def _without_numbagg():
    """If numbagg is installed, xarray spends half a minute compiling it."""
    with xr.set_options(use_numbagg=False):
        yield


@pytest.fixture(params=["in memory", "on Dask"])
def given(request):
    return (
        (lambda array: array) if request.param == "in memory" else lambda array: array.chunk(time=7)
    )


@pytest.mark.parametrize("labels", [DAYS, np.arange(30), [f"d{i}" for i in range(30)]])
@pytest.mark.parametrize("dtype", [float, int])
@pytest.mark.filterwarnings("ignore:All-NaN")  # From the nanargmax that xarray calls.
def test_it_is_xarrays_own(given, labels, dtype):
    array = given(weather(labels, dtype))
    array.time.attrs["calendar"] = "made up"
    for found, expected in [
        (idxmax(array, "time"), array.idxmax("time")),
        (idxmin(array[1, :, 0], "time"), array[1, :, 0].idxmin("time")),
        (idxmax(array, "time", nan="propagate"), array.idxmax("time", skipna=False)),
    ]:
        assert (found.chunks is None) == (array.chunks is None)
        assert found.dtype == expected.dtype
        xr.testing.assert_identical(found.compute(), expected.compute())


@pytest.mark.parametrize(
    "labels",
    [
        DAYS.tz_localize("Asia/Tokyo"),
        DAYS.to_period(),
        pd.interval_range(0, 30),
        pd.CategoricalIndex(np.arange(30)),
    ],
    ids=lambda labels: labels.dtype.name,
)
def test_a_coordinate_keeps_its_own_values(given, labels):
    array = weather(labels)
    found = idxmax(given(array), "time").values
    assert pd.isna(found[0, 0])
    wanted = labels[np.nanargmax(array.values[2, :, 0])]
    assert repr(found[2, 0]) == repr(labels.to_numpy(object)[labels.get_loc(wanted)])
    assert idxmax(given(array[2, :, 0]), "time").values.item() == wanted


def test_integers_that_turn_out_to_be_missing():
    nulls = xr.DataArray(pd.array([None, None], "Int64"), {"time": [5, 6]})
    assert np.isnan(idxmax(nulls, "time"))
    packed = xr.DataArray([1, 2], {"time": DAYS[:2]}).chunk(1)
    packed.data = packed.data.map_blocks(lambda block: block * np.nan, dtype="i2")
    assert np.isnat(idxmax(packed, "time").values)
    with pytest.raises(ValueError, match="astype"):
        idxmax(packed.assign_coords(time=[5, 6]), "time").compute()


def test_a_dataset(given):
    both = xr.Dataset(
        {"a": weather(), "b": weather(dtype=int)[..., 0]}, attrs={"source": "made up"}
    )
    xr.testing.assert_identical(idxmin(given(both), "time").compute(), both.idxmin("time"))


@pytest.mark.parametrize("by", ["time.year", "time.dayofweek", "time.season", "week"])
def test_groups(given, by):
    array = weather()
    expected = array.groupby(by).map(lambda group: group.idxmax("time"))
    found = idxmax(given(array), "time", by=by)
    assert found.dims == ("x", by.removeprefix("time."), "y")
    xr.testing.assert_equal(found.compute(), expected.transpose(*found.dims))


def test_an_empty_group_is_filled():
    array = xr.DataArray(
        [4, 4, 1], {"time": pd.to_datetime(["2020-01-01", "2020-01-02", "2020-03-01"])}
    )
    found = idxmax(array, "time", by={"time": xr.groupers.TimeResampler("MS")}, ties="last")
    assert found.values.astype("M8[D]").astype(str).tolist() == ["2020-01-02", "NaT", "2020-03-01"]


@pytest.mark.parametrize("spell", [lambda _: "kind", lambda _: ["kind"], lambda both: both.kind])
def test_a_variable_gives_the_groups(spell):
    both = xr.Dataset(
        {"heat": ("time", [1, 5, 3, 2]), "kind": ("time", [7, 8, 7, 8])}, {"time": [10, 20, 30, 40]}
    )
    assert idxmax(both, "time", by=spell(both)).heat.to_series().to_dict() == {7: 30, 8: 20}


def test_refusals():
    with pytest.raises(ValueError, match="overlap"):
        idxmax(weather(), "time", by={"time": xr.groupers.SeasonGrouper(["DJ", "JF"])})
    with pytest.raises(KeyError, match="'crs' lacks"):
        idxmax(xr.Dataset({"heat": weather(), "crs": 0}), "time")
    with pytest.raises(KeyError, match="has a coordinate"):
        idxmax(weather(), "y")
    with pytest.raises(TypeError, match="DataArray"):
        idxmax(np.zeros(3), "time")


def station():
    """Its variables have all, some or none of the dimensions."""
    others = {"rain": weather(dtype=int)[..., 0].T, "depth": ("x", [1.0, 2, 3]), "crs": 4326}
    return xr.Dataset({"heat": weather(), **others}, attrs={"source": "made up"})


def assert_like_xarrays(found, expected, source):
    assert is_dask_collection(found) == is_dask_collection(source)
    found = found.compute()
    xr.testing.assert_allclose(found, expected)
    xr.testing.assert_identical(found.round(9), expected.round(9))
    assert found.attrs == expected.attrs


@pytest.mark.filterwarnings("ignore:All-NaN")
@pytest.mark.parametrize("make", [weather, station])
@pytest.mark.parametrize(
    ("dim", "by"),
    [("time", None), (["y", "time"], None), (..., None), ("time", "time.year"), ("time", "week")],
)
def test_medians_and_quantiles_are_xarrays_own(given, make, dim, by):
    array, theirs = given(make()), make() if by is None else make().groupby(by)
    for found, expected in [
        (median(array, dim, by=by), theirs.median(dim)),
        (median(array, dim, by=by, nan="propagate"), theirs.median(dim, skipna=False)),
        (quantile(array, [0.9, 0.25], dim, by=by), theirs.quantile([0.9, 0.25], dim)),
        (
            quantile(array, 0.3, dim, by=by, method="higher"),
            theirs.quantile(0.3, dim, method="higher"),
        ),
    ]:
        assert_like_xarrays(found, expected, array)


@pytest.mark.parametrize("keeps", [False, True])
def test_a_median_follows_the_option_for_attributes(keeps):
    with xr.set_options(keep_attrs=keeps):
        found = median(station(), "time")
    assert bool(found.attrs) == bool(found.heat.attrs) == keeps


def test_the_quantile_of_an_empty_group_of_integers_is_nan(given):
    array = xr.DataArray([4, 6, 1], {"time": pd.to_datetime(["2020-01", "2020-01", "2020-03"])})
    months = {"time": xr.groupers.TimeResampler("MS")}
    found = quantile(given(array), 1, "time", by=months, method="lower")
    np.testing.assert_array_equal(found, [6, np.nan, 1])


def test_a_median_leaves_out_text_and_the_variable_that_gives_the_groups():
    columns = {"heat": [1, 5, 3, 2], "kind": [7, 8, 7, 8], "note": list("abcd")}
    table = xr.Dataset({name: ("row", column) for name, column in columns.items()})
    expected = xr.Dataset({"heat": ("kind", [2, 3.5])}, {"kind": [7, 8]})
    xr.testing.assert_identical(median(table, "row", by="kind"), expected)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: median(np.zeros(3), "time"), TypeError, "DataArray"),
        (lambda: median(weather(), "day"), ValueError, "dim is 'day'.*'time'"),
        (lambda: median(weather(), ["time", "x"], by="week"), ValueError, "one dimension"),
        (lambda: median(weather().time, "time"), TypeError, "variable 'time'.*'lower'"),
        (lambda: quantile(weather(), 90, "time"), ValueError, "percentage"),
        (lambda: quantile(weather().rename(x="quantile"), [0.5], "y"), ValueError, "Rename"),
    ],
)
def test_refusals_of_quantiles(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_importing_argpeak_loads_no_integration():
    extras = {"torch", "dask", "xarray", "pandas", "nanoarrow", "jax"}
    code = f"import sys, argpeak; assert not {extras} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
