"""Implements idxmax and idxmin, which give the coordinate of each largest or smallest element.

argpeak's argmax or argmin, called `find` here, gives the index of that element, the "winner". The
index is then looked up in the dimension's coordinate. If there is no winner, as when all the values
are NaN, the index is -1 and the result is the "fill": a missing value such as NaN or NaT.
"""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from argpeak._arrays import read
from argpeak._types import Array
from argpeak._xarray.groups import groups_of


def labelled(find: Callable[..., Array], array: Any, dim: Hashable, by: Any, omits: bool) -> Any:
    if dim not in array.dims or dim not in array.coords:
        raise KeyError(f"dim is {dim!r}, but must be a dimension that has a coordinate")
    grouping = None if by is None else groups_of(array, dim, by)
    label = partial(_of_variable, find, dim, grouping, omits)
    if isinstance(array, xr.DataArray):
        return label(array)
    # If `by` names a data variable, drop it. It becomes the groups' coordinate, and is not reduced.
    return array.drop_vars({grouping and grouping[0].name} & set(array.data_vars)).map(label)


def _of_variable(
    find: Callable[..., Array], dim: Hashable, grouping: Any, omits: bool, array: Any
) -> Any:
    if dim not in array.dims:
        raise KeyError(f"variable {array.name!r} lacks the dimension {dim!r}; drop it first")
    if array.dtype.kind in "OSUT":
        raise TypeError(f"variable {array.name!r} has dtype {array.dtype}, not numbers or times")
    coordinates = {name: one for name, one in array.coords.items() if dim not in one.dims}
    dims, over = [name for name in array.dims if name != dim], None
    may_lack_winners = omits and array.dtype.kind not in "biu"
    if grouping is not None:
        groups, over = grouping
        dims = [groups.name if name == dim else name for name in array.dims]
        coordinates[groups.name] = groups.variable
        may_lack_winners |= len(np.setdiff1d(np.arange(len(groups)), over.labels)) > 0
    indices = find(array.variable, array.get_axis_num(dim), over=over)

    is_lazy = read("indices", indices).is_lazy
    # Lazy indices cannot be inspected for -1, and the chunks may hold NaNs or a mask whatever their
    # declared type. So allow for a fill if one is expected, or if the coordinate's type can hold
    # one anyway.
    if is_lazy:
        is_lacking = may_lack_winners or array[dim].dtype.kind in "fmMO"
    else:
        indices = np.asarray(indices)
        is_lacking = bool((indices < 0).any())
    labels, attrs = _labels_and_fill(array, dim, is_lacking, may_lack_winners)
    pick = partial(_picked, labels, is_lacking)
    meta = np.empty([0] * indices.ndim, labels.dtype)
    found = indices.map_blocks(pick, meta=meta) if is_lazy else pick(indices)
    # fastpath=True stops xarray from converting an array of time objects to another type.
    variable = xr.Variable(dims, found, attrs, fastpath=found.ndim > 0)
    return xr.DataArray(variable, coordinates, name=dim)


def _labels_and_fill(array: Any, dim: Hashable, is_lacking: bool, skips: bool) -> tuple[Array, Any]:
    """Returns the lookup table from index to coordinate value, and the result's attributes.

    The table has one extra entry at its end, so that the index -1 selects it. If `is_lacking`,
    which means that some result may have no winner, that entry is the fill.
    """
    coordinate = array[dim].variable
    # NumPy has no type for times with a zone, periods, intervals or categories.
    is_numpy = isinstance(coordinate.dtype, np.dtype)
    first = coordinate[:1] if is_numpy else xr.Variable([dim], [0], coordinate.attrs)
    # The result's type, fill and attributes differ between versions of xarray. So run xarray's own
    # idxmax on one element, and copy what it does.
    sample = xr.DataArray([np.nan if is_lacking else 0], {dim: first}, [dim], attrs=array.attrs)
    own = sample.idxmax(dim, skipna=skips or is_lacking)
    if is_numpy:
        return np.append(coordinate.values.astype(own.values.dtype), own.values[None]), own.attrs
    index = array.get_index(dim)
    fill = pd.NaT if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex) else np.nan
    return np.append(index.to_numpy(object), np.array([fill], object)), own.attrs


def _picked(labels: Array, has_fill: bool, indices: Array) -> Array:
    """Looks up each index in `labels`. The index -1 selects the last entry, which is the fill."""
    if not has_fill and (indices < 0).any():
        raise ValueError(
            "array declares integers, but has a set of only missing values, for which the "
            "coordinate's type has no fill. Convert it with astype(float) first"
        )
    return labels[indices.ravel()].reshape(indices.shape)
