"""Reads xarray's objects: the array that they wrap, their dimension names and their coordinates."""

from collections.abc import Hashable

import xarray as xr

from argpeak import _arrays
from argpeak._arrays.indexes import Coordinates
from argpeak._arrays.operand import Operand
from argpeak._types import Array


def read(name: str, x: Array) -> Operand:
    if isinstance(x, xr.Dataset):
        raise TypeError(f"{name} is a Dataset. Pass one of its variables, or {name}.to_dataarray()")
    indexes = tuple(_coordinates_along(x, dim) for dim in x.dims)
    return _arrays.read(name, x.data)._replace(nan="omit", dims=x.dims, indexes=indexes)


def _coordinates_along(x: Array, dim: Hashable) -> Coordinates | None:
    if not isinstance(x, xr.DataArray):
        return None
    variables = {name: one for name, one in x.coords.variables.items() if dim in one.dims}
    return Coordinates(variables, [name for name in x.xindexes if name in variables])
