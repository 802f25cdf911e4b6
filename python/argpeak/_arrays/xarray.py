"""xarray's objects: the array inside, and the names of its axes and positions."""

import xarray as xr

from argpeak import _arrays
from argpeak._arrays.operand import Operand
from argpeak._types import Array


def read(name: str, x: Array) -> Operand:
    if isinstance(x, xr.Dataset):
        raise TypeError(f"{name} is a Dataset. Pass one of its variables, or {name}.to_dataarray()")
    indexes = [
        x.get_index(dim) if isinstance(x, xr.DataArray) and dim in x.xindexes else None
        for dim in x.dims
    ]
    return _arrays.read(name, x.data)._replace(nan="omit", dims=x.dims, indexes=tuple(indexes))
