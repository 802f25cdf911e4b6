"""Where the largest or smallest elements of an xarray object are: a date, not a position."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

import argpeak
from argpeak._convert import dask_array_in
from argpeak._types import Array, Nan, Ties

__all__ = ["idxmax", "idxmin"]


def idxmax(
    array: Any, dim: Hashable, *, by: Any = None, nan: Nan = "omit", ties: Ties = "first"
) -> Any:
    """The coordinate along dim of each largest element, as from xarray's own idxmax.

    array           A DataArray or a Dataset. One on Dask gives a lazy result.
    by              What groupby takes for that dimension, such as "time.year". The groups, sorted,
                    then stand in its place.
    nan             With "omit", a set of only NaNs gives NaN or NaT. With "propagate", a NaN wins.
    ties            Whether the "first" or the "last" of equal elements wins.
    """
    return _labelled(partial(argpeak.argmax, nan=nan, ties=ties), array, dim, by, nan == "omit")


def idxmin(
    array: Any, dim: Hashable, *, by: Any = None, nan: Nan = "omit", ties: Ties = "first"
) -> Any:
    """The coordinate along dim of each smallest element. See idxmax."""
    return _labelled(partial(argpeak.argmin, nan=nan, ties=ties), array, dim, by, nan == "omit")


def _labelled(find: Callable[..., Array], array: Any, dim: Hashable, by: Any, omits: bool) -> Any:
    if not isinstance(array, xr.DataArray | xr.Dataset):
        raise TypeError(f"array is a {type(array).__name__}, but must be a DataArray or a Dataset")
    if dim not in array.dims or dim not in array.coords:
        raise KeyError(f"dim is {dim!r}, but must be a dimension that has a coordinate")
    grouping = None if by is None else _groups(array, dim, by)
    label = partial(_of_variable, find, dim, grouping, omits)
    if isinstance(array, xr.DataArray):
        return label(array)
    # A variable that gives the groups becomes their coordinate.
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
    indices = find(array.data, array.get_axis_num(dim), over=over)

    # The type, the fill and the attributes differ between xarray's versions, so it is asked.
    is_lazy = dask_array_in(indices) is not None
    is_lacking = may_lack_winners and (is_lazy or bool((indices < 0).any()))
    first = {dim: array[dim].variable[:1]}
    sample = xr.DataArray([np.nan if is_lacking else 0], first, [dim], attrs=array.attrs)
    own = sample.idxmax(dim, skipna=may_lack_winners)
    # -1 picks the last.
    values = np.append(array[dim].values.astype(own.values.dtype), own.values[None])
    if not is_lazy:
        found = values[indices, ...]
    else:
        found = indices.map_blocks(
            partial(np.take, values), meta=np.empty([0] * indices.ndim, values.dtype)
        )
    return xr.DataArray(found, coordinates, dims, dim, own.attrs)


def _groups(array: Any, dim: Hashable, by: Any) -> tuple[Any, argpeak.Labels]:
    """The groups' own coordinate, and each position's group."""
    along = dict(array[dim].coords)
    if isinstance(array, xr.Dataset):
        names = [by] if isinstance(by, str) else by if isinstance(by, list | tuple | dict) else []
        along |= {name: array[name].variable for name in names if name in array.data_vars}
    positions = xr.DataArray(np.arange(array.sizes[dim]), along, [dim]).compute()
    grouped = positions.groupby(by)
    sizes = grouped.count()
    if sizes.ndim != 1:
        raise ValueError(f"by gives groups along {sizes.dims}, but must give one dimension")
    groups = sizes[sizes.dims[0]]
    labels = np.full(positions.size, -1)
    places = groups.to_index().get_indexer(list(grouped.groups))
    for place, members in zip(places, grouped.groups.values(), strict=True):
        if (labels[members] >= 0).any():
            raise ValueError("by gives groups that overlap; make a call for each set that does not")
        labels[members] = place
    return groups, argpeak.Labels(labels, len(groups))
