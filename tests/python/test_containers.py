"""The same values in every container, as x, as where and as labels, in every operation."""

import array
import collections

import astropy.units as u
import dask.array as da
import nanoarrow
import netCDF4
import nibabel
import numpy as np
import pandas as pd
import pint
import polars as pl
import pyarrow as pa
import pytest
import scipy.io
import xarray as xr
from astropy.nddata import CCDData
from astropy.table import MaskedColumn
from astropy.utils.masked import Masked

import argpeak
from argpeak import Blocks, Labels, Offsets, Rolling, Running
from argpeak.signal import find_peaks
from samples import as_tuple

UNITS = pint.UnitRegistry()
X = np.array([3, -9, 7, 7, 0, 4, -2, 1.5])
WHERE = np.array([1, 1, 0, 1, 1, 0, 1, 1], bool)
LABELS = np.array([2, 0, 0, -1, 2, 1, 1, 2])
# Larger than any value, so that they would win if they competed.
COORDINATE = np.arange(100, 900, 100)


class Wrapper:
    """Of a library that argpeak does not know."""

    def __init__(self, inner, **attributes):
        self.inner = inner
        vars(self).update(attributes)

    def __array__(self, dtype=None, copy=None):
        return self.inner


def labelled(values):
    return xr.DataArray(values, {"x": COORDINATE})


def netcdf(values):
    file = netCDF4.Dataset(f"{id(object())}-{next(FILES)}.nc", "w", diskless=True)
    file.createDimension("x", len(values))
    variable = file.createVariable("v", values.dtype, ["x"])
    variable[:], variable.units = values, "K"
    return variable


FILES = iter(range(10**6))
CONTAINERS = {
    "list": np.ndarray.tolist,
    "deque": collections.deque,
    "memoryview": memoryview,
    "swapped": lambda values: values.astype(values.dtype.newbyteorder()),
    "masked": np.ma.array,
    "unknown": Wrapper,
    "series": lambda values: pd.Series(values, COORDINATE),
    "index": pd.Index,
    "nullable": lambda values: pd.Series(pd.array(values), COORDINATE),
    "extension array": pd.array,
    "sparse": lambda values: pd.Series(pd.arrays.SparseArray(values), COORDINATE),
    "pandas on arrow": lambda values: pd.array(values, pd.ArrowDtype(pa.array(values).type)),
    "polars": pl.Series,
    "polars in chunks": lambda values: pl.Series(values[:3]).append(pl.Series(values[3:])),
    "arrow": pa.array,
    "arrow in chunks": lambda values: pa.chunked_array([values[:3], values[3:]]),
    "nanoarrow": lambda values: nanoarrow.Array(pa.array(values)),
    "xarray": labelled,
    "xarray's variable": lambda values: labelled(values).variable,
    "xarray on nullable": lambda values: labelled(pd.array(values)),
    "astropy's masked": Masked,
    "astropy's column": MaskedColumn,
}
LAZY = {
    "dask": lambda values: da.from_array(values, 3),
    "xarray on dask": lambda values: labelled(values).chunk(3),
}
QUANTITIES = {
    "pint": lambda values: values * UNITS.m,
    "astropy": lambda values: values * u.m,
    "masked astropy": lambda values: Masked(values * u.m),
    "image": lambda values: CCDData(values, unit="m"),
    "xarray on pint": lambda values: labelled(values * UNITS.m),
}

REDUCTIONS = ["max", "min", "absmax", "absmin", "minmax"]
REDUCTIONS += [f"arg{name}" for name in REDUCTIONS]
SETS = [Blocks(3), Offsets([0, 2, 8]), Labels(LABELS), Rolling(3), Running()]
TAKE_WHERE = [
    *[(name, {}) for name in REDUCTIONS],
    *[("max", {"over": over, "return_indices": True}) for over in SETS],
    ("topk", {"k": 3}),
]
MAY_BE_LAZY = [
    *TAKE_WHERE,
    ("max_pool", {"kernel": 3, "return_indices": True}),
    ("min_pool", {"kernel": 2}),
    ("adaptive_max_pool", {"output_size": 3}),
    ("find_peaks", {"window": 3}),
]
UNPOOLING = {"indices": np.arange(0, 16, 2), "input_size": 16}
OPERATIONS = [
    *MAY_BE_LAZY,
    ("local_maxima", {}),
    ("local_minima", {}),
    ("max_unpool", UNPOOLING | {"kernel": 2}),
    ("max_pool_backward", UNPOOLING | {"kernel": 2}),
    ("adaptive_max_pool_backward", UNPOOLING),
]


def lists(results):
    bare = [getattr(one, "magnitude", getattr(one, "value", one)) for one in as_tuple(results)]
    return [np.asarray(one).tolist() for one in bare]


def check_as_x(x, operations):
    for name, options in operations:
        function = getattr(argpeak, name)
        assert lists(function(x, **options)) == lists(function(X, **options)), (name, options)


def check_as_where(where, *xs):
    for name, options in TAKE_WHERE:
        function = getattr(argpeak, name)
        for x in xs:
            found = function(x, where=where, **options)
            assert lists(found) == lists(function(X, where=WHERE, **options)), (name, options)


def check_as_labels(labels, *xs):
    for name in REDUCTIONS:
        function = getattr(argpeak, name)
        for x in xs:
            found = function(x, over=Labels(labels))
            assert lists(found) == lists(function(X, over=Labels(LABELS))), name


def check_everywhere(make):
    check_as_x(make(X), OPERATIONS)
    check_as_where(make(WHERE), X, make(X), da.from_array(X, 3))
    check_as_labels(make(LABELS), X, make(X), da.from_array(X, 3))


@pytest.mark.parametrize("name", CONTAINERS)
def test_every_container_gives_the_clean_result(name):
    check_everywhere(CONTAINERS[name])


@pytest.mark.parametrize("name", LAZY)
def test_lazy_containers(name):
    make = LAZY[name]
    check_as_x(make(X), MAY_BE_LAZY)
    check_as_where(make(WHERE), make(X))
    for call in (
        lambda: argpeak.local_maxima(make(X)),
        lambda: argpeak.max(X, where=make(WHERE)),
        lambda: argpeak.max(X, over=Labels(make(LABELS))),
        lambda: argpeak.to_device(make(X), "cpu"),
    ):
        with pytest.raises(ValueError, match=r"is lazy.*compute"):
            call()


def test_tensors(torch, jax):
    check_everywhere(torch.tensor)
    with jax.enable_x64():
        check_everywhere(jax.numpy.array)


def test_other_buffers_and_files():
    check_as_x(array.array("d", X), OPERATIONS)
    check_as_x(netcdf(X), OPERATIONS)
    check_as_labels(netcdf(LABELS), X)


def test_a_scaled_image_of_nibabel(tmp_path):
    image = nibabel.Nifti1Image((X * -2).astype(np.int16), np.eye(4))
    image.header.set_slope_inter(-0.5, 0)
    image.to_filename(tmp_path / "scan.nii")
    check_as_x(nibabel.load(tmp_path / "scan.nii").dataobj, OPERATIONS)


def test_netcdf_variables_are_masked_and_scaled_as_their_file_was_opened(tmp_path):
    path = str(tmp_path / "packed.nc")
    with scipy.io.netcdf_file(path, "w") as file:
        file.createDimension("time", None)
        packed = file.createVariable("heat", "i2", ["time"])
        packed[:] = [4, -99, -6, 2]
        packed.scale_factor, packed._FillValue, packed.units = -0.5, np.int16(-99), "K"
    for is_unpacked, expected in (True, (3, 2)), (False, (4, 0)):
        with scipy.io.netcdf_file(path, mmap=False, maskandscale=is_unpacked) as file:
            assert argpeak.max(file.variables["heat"], return_indices=True) == expected
    with netCDF4.MFDataset([path]) as files:
        assert argpeak.max(files["heat"], return_indices=True) == (3, 2)


@pytest.mark.parametrize("name", QUANTITIES)
def test_a_unit_is_kept_on_values(name):
    x = QUANTITIES[name](X)
    check_as_x(x, OPERATIONS)
    for operation, options in OPERATIONS:
        first = as_tuple(getattr(argpeak, operation)(x, **options))[0]
        unit = str(getattr(first, "units", getattr(first, "unit", "")))
        assert unit in ([""] if operation.startswith("arg") else ["m", "meter"]), operation
    for call in (lambda: argpeak.max(x, out=np.empty(())), lambda: argpeak.to_device(x, "cpu")):
        with pytest.raises(ValueError, match="has the unit m"):
            call()


@pytest.mark.parametrize(("metre", "centimetre"), [(UNITS.m, UNITS.cm), (u.m, u.cm)])
def test_levels_and_lists_with_units(metre, centimetre):
    found = argpeak.local_maxima(X * metre, threshold=350 * centimetre)
    assert found.coordinates.tolist() == [[2], [5]]
    with pytest.raises(ValueError, match="threshold must be a quantity"):
        argpeak.local_maxima(X * metre, threshold=3.5)
    with pytest.raises(ValueError, match="have a unit"):
        argpeak.argmax([1 * metre, 50 * centimetre])


def test_an_unknown_unit_allows_only_indices():
    class Measured(np.ndarray):
        units = "furlong"

    for x in (Wrapper(X, unit="furlong"), X.view(Measured), np.ma.array(X.view(Measured))):
        assert argpeak.argmax(x) == 2
        with pytest.raises(ValueError, match="has the unit furlong"):
            argpeak.max(x)
    with pytest.raises(ValueError, match="out has the unit"):
        argpeak.max(X, out=np.zeros(()) * u.m)


HIDDEN = ~WHERE
MASKED = {
    "numpy": lambda: np.ma.array(X, mask=HIDDEN),
    "astropy": lambda: Masked(X, mask=HIDDEN),
    "quantity": lambda: Masked(X * u.m, mask=HIDDEN),
    "column": lambda: MaskedColumn(X, mask=HIDDEN),
    "image": lambda: CCDData(X, unit="m", mask=HIDDEN),
    "pint": lambda: UNITS.Quantity(np.ma.array(X, mask=HIDDEN), "m"),
    "netcdf": lambda: netcdf(np.ma.array(X, mask=HIDDEN)),
    "attribute": lambda: Wrapper(X, mask=HIDDEN),
    "through __array__": lambda: Wrapper(np.ma.array(X, mask=HIDDEN)),
    "dask": lambda: da.ma.masked_array(da.from_array(X, 3), HIDDEN),
    "dask on astropy": lambda: da.from_array(X, 8).map_blocks(Masked, mask=HIDDEN, meta=X[:0]),
}


@pytest.mark.parametrize("name", MASKED)
def test_a_mask_is_honoured(name):
    x = MASKED[name]()
    assert lists(argpeak.max(x, return_indices=True)) == [7, 3]
    assert lists(argpeak.topk(x, 3).indices) == [[3, 0, 7]]
    with pytest.raises(ValueError, match="masked elements"):
        lists(argpeak.max_pool(x, 2))


def test_a_masked_quantity_keeps_both():
    found = argpeak.max(Masked(X * u.m, mask=HIDDEN), over=Blocks(1))
    assert (found.unit, found.mask.tolist()) == (u.m, HIDDEN.tolist())


@pytest.mark.parametrize(
    ("x", "error", "message"),
    [
        (Wrapper(X, mask=[0, 1] * 4), ValueError, "not a bool for each"),
        (Wrapper(X, shape=(4, 2)), ValueError, r"reports the shape \(4, 2\)"),
        (Wrapper(X, dtype=np.dtype(int)), ValueError, "reports int64"),
        (collections.UserDict({0: 5, 1: 2}), TypeError, "mapping"),
        (xr.Dataset({"a": labelled(X)}), TypeError, "one of its variables"),
        (range(2**63 - 2, 2**63 + 2), ValueError, "round to float64"),
        (collections.deque([2**60 + 1, 0.5]), ValueError, "round to float64"),
        ([np.array(2**60 + 1), 0.5], ValueError, "round to float64"),
        ([pl.Series([1, None])], ValueError, "masked elements"),
        ([[np.datetime64("9999-01-01"), np.datetime64(0, "ns")]], ValueError, "overflow"),
        (pd.Series(pd.period_range("2026", periods=2)), TypeError, "period"),
    ],
)
def test_what_could_be_misread_is_refused(x, error, message):
    with pytest.raises(error, match=message):
        argpeak.argmax(x)


def test_an_unknown_objects_arrow_stream_is_checked():
    class Labelled:
        shape = X.shape

        def __arrow_c_stream__(self, requested_schema=None):
            return pa.table({"x": COORDINATE, "value": X}).__arrow_c_stream__(requested_schema)

    with pytest.raises(ValueError, match="reports the shape"):
        argpeak.max(Labelled())


@pytest.mark.parametrize("lazily", [False, True])
def test_dimensions_are_matched_by_name(lazily):
    grid = xr.DataArray([[1, 2], [3, 4]], {"lat": [10, 20], "lon": [5, 6]})
    x = grid.chunk(1) if lazily else grid
    corner = (x.lat == 10) & (x.lon == 6)
    for where in (x.lat < 15, x[:, 0] < 2, corner, corner.T):
        assert lists(argpeak.max(x, where=where, return_indices=True)) == [2, 1]
    assert lists(argpeak.max(x, 0, over=Labels(grid.lat // 100))) == [[[3, 4]]]
    for where, message in [
        (corner.rename(lat="y"), "has the dimensions"),
        (corner[::-1], "different indexes along 'lat'"),
        (corner[:1].drop_vars("lat"), "length 1 along 'lat'"),
    ]:
        with pytest.raises(ValueError, match=message):
            argpeak.max(x, where=where)
    with pytest.raises(ValueError, match="runs along 'lat', but axis 1 of x is 'lon'"):
        argpeak.max(x, 1, over=Labels(grid.lat // 100))


STATIONS = xr.DataArray(
    [1, 2, 3], {"id": ("row", [10, 20, 30]), "town": ("row", list("aab"))}, ["row"]
)


@pytest.mark.parametrize(
    "x",
    [
        STATIONS.set_xindex("id"),
        STATIONS.set_xindex("town").set_xindex("id"),
        STATIONS.set_xindex(["town", "id"]),
        STATIONS.assign_coords(row=[0, 1, 2]).set_xindex("id"),
    ],
)
def test_every_index_of_a_dimension_counts(x):
    swapped = x[[1, 0, 2]]
    unindexed = STATIONS[[1, 0, 2]]
    renumbered = unindexed.assign_coords(row=[0, 1, 2]).set_xindex("id")
    series = pd.Series([2, 1, 3], pd.Index([20, 10, 30], name="id"))
    for other in swapped, unindexed, renumbered, series:
        for options in (
            {"where": other == 1},
            {"over": Labels(other)},
            {"over": Rolling(1, on=other * 0)},
        ):
            with pytest.raises(ValueError, match="different indexes along 'row'"):
                argpeak.max(x, **options)
    with pytest.raises(ValueError, match="another order"):
        argpeak.max(swapped, over=Rolling(1, on=pd.Index([10, 20, 30])))
    with pytest.raises(ValueError, match="different indexes along 'row'"):
        argpeak.max(x.expand_dims(column=3, axis=1), where=series == 1)
    for other in x, STATIONS, STATIONS.set_xindex("id"), series.sort_index():
        assert argpeak.max(x, where=other < 3) == 2


def test_the_levels_of_a_multiindex_are_matched_by_name():
    grid = xr.DataArray([[1, 2], [3, 4]], {"a": [0, 1], "b": [0, 1]})
    x, turned = grid.stack(z=["a", "b"]), grid.stack(z=["b", "a"])
    for ours, theirs in (x, turned), (x.to_series(), turned.to_series()), (x, turned.to_series()):
        with pytest.raises(ValueError, match="different indexes"):
            argpeak.max(ours, where=theirs == 2)


def test_rows_are_matched_by_their_index():
    sales = pd.DataFrame({"shop": [0, 1, 0], "total": [30, 80, 5]}, list("abc"))
    for options in ({"over": Labels(sales.shop)}, {"where": sales.shop == 0}):
        with pytest.raises(ValueError, match="different indexes"):
            argpeak.max(sales.total.sort_values(), **options)
    assert argpeak.max(sales, where=sales.shop == 0) == 30
    assert argpeak.max(sales, where=sales.max() < 5) == 1
    assert argpeak.max(sales[:2], where=sales.shop[:2] == 0) == 30
    with pytest.raises(ValueError, match="different indexes along axis 1"):
        argpeak.max(pl.DataFrame({"a": [1], "b": [2]}), where=pl.DataFrame({"b": True, "a": False}))
    square = pd.DataFrame(np.eye(2))
    with pytest.raises(ValueError, match="several axes"):
        argpeak.max(square, where=square[0] > 0)


@pytest.mark.parametrize(("table", "column"), [(pl.DataFrame, pl.Series), (pa.table, pa.array)])
def test_a_column_masks_the_rows_of_a_table(table, column):
    x = table({"a": [1, 2, 9], "b": [3, 4, 9]})
    assert argpeak.max(x, 0, where=column([True, True, False])).tolist() == [2, 4]
    assert argpeak.max(x, 1, where=column([True, False])).tolist() == [1, 2, 9]
    with pytest.raises(ValueError, match="several axes"):
        argpeak.max(x[:2], where=column([True, False]))


def test_a_series_goes_along_the_dimension_that_its_index_names():
    grid = xr.DataArray([[1, 2], [3, 4]], dims=("a", "b"))
    assert argpeak.max(grid, where=pd.Series([True, False], pd.Index([0, 1], name="a"))) == 2


@pytest.mark.parametrize("wrap", [lambda table: table, nanoarrow.Array])
def test_the_index_in_a_table_from_pandas_never_competes(wrap):
    stored = pa.Table.from_pandas(pd.DataFrame({"v": [1.0, 5, 3]}, [100, 200, 350]))
    with pytest.raises(ValueError, match=r"pandas index.*__index_level_0__"):
        argpeak.max(wrap(stored))
    assert argpeak.max(wrap(stored.select(["v"]))) == 5
    assert argpeak.max(wrap(pa.Table.from_pandas(pd.DataFrame({"v": [1, 5]})))) == 5


def test_the_bounds_of_peaks_mean_what_their_libraries_do():
    x, heights = pd.Series([0, 5, 0, 2, 0.0]), pd.Series([0, 1, 0, 9, 0.0])
    assert find_peaks(x, heights)[0].tolist() == [1]
    assert find_peaks(x, np.ma.masked_equal([0, 1, 0, -9, 0], -9))[0].tolist() == [1]
    for height, message in (heights[::-1], "different indexes"), (300 * u.cm, "unit"):
        with pytest.raises(ValueError, match=message):
            find_peaks(x, height)


@pytest.mark.parametrize(
    "labels", [["a", "b"], [0.0, 1.0], pd.Series(["a", "b"]), pl.Series(["a", "b"])]
)
def test_other_labels_are_pointed_to_factorize(labels):
    for given in (labels, np.asarray(labels), pd.Categorical(np.asarray(labels))):
        with pytest.raises(TypeError, match=r"integers.*pd\.factorize") as refusal:
            argpeak.max(X[:2], over=Labels(given))
        assert "float32" not in str(refusal.value)
