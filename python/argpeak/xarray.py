"""Medians, quantiles and the coordinates of extremes, for xarray's DataArray and Dataset."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any, SupportsFloat

try:
    import xarray as xr
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}: pip install 'argpeak[xarray]'") from error

import argpeak
from argpeak._ops.docs import documented
from argpeak._types import Array, Nan, QuantileMethod, Ties
from argpeak._xarray.quantiles import ranked
from argpeak._xarray.winners import labelled

__all__ = ["idxmax", "idxmin", "median", "quantile"]


@documented
def idxmax(
    array: Any, dim: Hashable, *, by: Any = None, nan: Nan = "omit", ties: Ties = "first"
) -> Any:
    """The coordinate along dim of each largest element, as from xarray's own idxmax.

    array           A DataArray or a Dataset. One on Dask gives a lazy result.
    by              What groupby takes for that dimension, such as "time.year". The groups, sorted,
                    then stand in its place.
    nan             With "omit", a set of only NaNs gives NaN or NaT. With "propagate", a NaN wins.
    ties            Whether the "first" or the "last" of equal elements wins.
    dim             A dimension that has a coordinate.
    returns         An object of array's kind, with the coordinate's values.

    >>> import xarray as xr
    >>> heat = xr.DataArray([24.0, 31.5, np.nan], {"day": [10, 20, 30]})
    >>> float(argpeak.xarray.idxmax(heat, "day"))
    20.0
    """
    _check_kind(array)
    return labelled(partial(argpeak.argmax, nan=nan, ties=ties), array, dim, by, nan != "propagate")


@documented
def idxmin(
    array: Any, dim: Hashable, *, by: Any = None, nan: Nan = "omit", ties: Ties = "first"
) -> Any:
    """The coordinate along dim of each smallest element, as from xarray's own idxmin.

    array           As for idxmax.
    dim             A dimension that has a coordinate.
    by              A grouping, as for idxmax.
    nan             "omit" or "propagate", as for idxmax.
    returns         An object of array's kind, with the coordinate's values.

    >>> import xarray as xr
    >>> heat = xr.DataArray([24.0, 31.5, np.nan], {"day": [10, 20, 30]})
    >>> float(argpeak.xarray.idxmin(heat, "day"))
    10.0
    """
    _check_kind(array)
    return labelled(partial(argpeak.argmin, nan=nan, ties=ties), array, dim, by, nan != "propagate")


@documented
def median(
    array: Any, dim: Hashable | Sequence[Hashable], *, by: Any = None, nan: Nan = "omit"
) -> Any:
    """Finds the median along some dimensions, labelled as xarray's own median labels it.

    array           A DataArray or a Dataset. One on Dask gives a lazy result.
    dim             A dimension's name, a list of names, or None for all. With `by` it is one name.
    by              What groupby takes for that dimension, such as "time.month". Each group gets
                    its own median.
    nan             With "omit", NaNs are left out. With "propagate", one NaN makes the median NaN.
    returns         An object of array's kind. Its values are float32 for floats of up to 32 bits,
                    and float64 for any other type.

    >>> import xarray as xr
    >>> heat = xr.DataArray([24.0, 31.5, np.nan, 26.0], dims="day")
    >>> float(argpeak.xarray.median(heat, "day"))
    26.0
    """
    _check_kind(array)
    return ranked(partial(argpeak.median, nan=nan), array, dim, by, q=None)


@documented
def quantile(
    array: Any,
    q: SupportsFloat | Sequence[SupportsFloat] | Array,
    dim: Hashable | Sequence[Hashable],
    *,
    by: Any = None,
    method: QuantileMethod = "linear",
    nan: Nan = "omit",
) -> Any:
    """Finds quantiles along some dimensions, labelled as xarray's own quantile labels them.

    array           A DataArray or a Dataset. One on Dask gives a lazy result.
    q               A number from 0 to 1, or a sequence of them. It becomes the coordinate
                    "quantile", which for a sequence is also a dimension.
    dim             A dimension's name, a list of names, or None for all. With `by` it is one name.
    by              What groupby takes for that dimension, such as "time.dayofyear". Each group gets
                    its own quantiles.
    method          "linear", "midpoint", "lower", "higher" or "nearest", as for argpeak.quantile.
    nan             With "omit", NaNs are left out. With "propagate", one NaN makes the result NaN.
    returns         An object of array's kind. Its values have the type that argpeak.quantile gives.

    >>> import xarray as xr
    >>> heat = xr.DataArray([24.0, 32.0, np.nan, 26.0], dims="day")
    >>> argpeak.xarray.quantile(heat, [0.25, 0.75], "day").values
    array([25., 29.])
    """
    _check_kind(array)
    # This call refuses a bad q before it becomes a coordinate.
    argpeak.quantile(0.0, q, method=method, nan=nan)
    return ranked(partial(argpeak.quantile, q=q, method=method, nan=nan), array, dim, by, q)


def _check_kind(array: Any) -> None:
    if not isinstance(array, xr.DataArray | xr.Dataset):
        raise TypeError(f"array is a {type(array).__name__}, but must be a DataArray or a Dataset")
