"""Computes medians and quantiles of xarray objects, and labels the results as xarray would.

argpeak computes the numbers. This file gives them the dimensions, coordinates and attributes that
xarray's own median and quantile give. `by` is an optional argument for xarray's groupby, such as
"time.month", with which each group gets its own result.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from argpeak._sets import Labels
from argpeak._types import Array
from argpeak._xarray.groups import groups_of

_NUMBERS, _TEXT = "biuf", "OSUT"


def ranked(find: Callable[..., Array], array: Any, dim: Any, by: Any, q: Any) -> Any:
    """Computes a median or quantiles of a DataArray or Dataset along `dim`.

    `find` is argpeak.median or argpeak.quantile, with its options already bound. For the median, q
    is None.
    """
    dims = _dimensions(array, dim)
    if by is not None and len(dims) != 1:
        raise ValueError(f"dim is {dim!r}, but with by it must be one dimension")
    groups, labels = (None, None) if by is None else groups_of(array, dims[0], by)
    levels = None if q is None else np.asarray(q, np.float64)
    if levels is not None and levels.ndim and "quantile" in set(array.dims) - set(dims):
        raise ValueError("array already has a dimension named 'quantile'. Rename it first")
    job = _Ranking(find, dims, levels, None if groups is None else groups.name, labels)

    # xarray's quantile drops the scalar coordinates, and its median keeps them.
    gone = [
        name
        for name, coordinate in array.coords.items()
        if set(coordinate.dims) & set(dims) or (q is not None and not coordinate.dims)
    ]
    coordinates = array.coords.to_dataset().drop_vars(gone).coords
    if isinstance(array, xr.DataArray):
        result = xr.DataArray(job.of_array(array), coordinates, name=array.name)
    else:
        result = xr.Dataset(job.of_dataset(array), coordinates, job.attributes_of(array))
    if groups is not None:
        result = result.assign_coords({groups.name: groups.variable})
    return result if q is None else result.assign_coords(quantile=levels)


def _dimensions(array: Any, dim: Any) -> list[Hashable]:
    if dim is None or dim is ...:
        return list(array.dims)
    dims = list(dim) if isinstance(dim, Iterable) and not isinstance(dim, str) else [dim]
    if not set(dims) <= set(array.dims) or len(set(dims)) < len(dims):
        raise ValueError(f"dim is {dim!r}, but must name each once among {tuple(array.dims)}")
    return dims


@dataclass(frozen=True)
class _Ranking:
    find: Callable[..., Array]
    dims: list[Hashable]
    # The quantiles to compute, each from 0 to 1, or None for the median.
    q: Array
    # The name of the groups' dimension, and the group of each position. Both are None without by.
    group_dim: Hashable
    labels: Labels | None

    @property
    def q_dims(self) -> list[Hashable]:
        return ["quantile"] if np.ndim(self.q) else []

    def attributes_of(self, source: Any) -> dict[Any, Any]:
        """Returns the attributes that the result should have: those of `source`, or none.

        Whether xarray keeps them depends on its version and its options, so a tiny reduction is run
        to see what it does.
        """
        if self.q is None and self.labels is not None:
            # In every version of xarray, a grouped median keeps the attributes unless keep_attrs is
            # False.
            return {} if xr.get_options()["keep_attrs"] is False else dict(source.attrs)
        return dict(xr.Variable("x", [0], source.attrs).reduce(np.sum).attrs)

    def of_array(self, array: Any) -> Any:
        found = self._reduced(array.name, array.variable)
        return found if self.labels is None else found.transpose(..., *self.q_dims)

    def of_dataset(self, dataset: Any) -> dict[Hashable, Any]:
        results = {}
        for name, array in dataset.data_vars.items():
            variable, kind = array.variable, array.dtype.kind
            has_dim = bool(set(variable.dims) & set(self.dims))
            # Skip two kinds of variable, as xarray does: text, of which there is no median, and the
            # variable named by `by`, which becomes the groups' coordinate.
            if (has_dim and kind in _TEXT and self.q is None) or name == self.group_dim:
                continue
            if has_dim:
                variable = self._reduced(name, variable)
            elif self.q_dims and not variable.dims and kind in _NUMBERS:
                variable = variable.set_dims({"quantile": len(self.q)})
            if self.labels is not None and self.group_dim not in variable.dims:
                variable = variable.set_dims({self.group_dim: self.labels.count, **variable.sizes})
            results[name] = (
                variable if self.labels is None else variable.transpose(self.group_dim, ...)
            )
        return results

    def _reduced(self, name: Hashable, variable: Any) -> Any:
        """Reduces one variable.

        If q is a sequence, the result's first dimension is "quantile". With groups, their dimension
        takes the place of the reduced one.
        """
        axes = tuple(axis for axis, dim in enumerate(variable.dims) if dim in self.dims)
        try:
            values = self.find(variable, axis=axes, over=self.labels)
        except TypeError as error:
            raise TypeError(f"variable {name!r} cannot be ranked: {error}") from None
        if self.labels is None:
            dims = [dim for dim in variable.dims if dim not in self.dims]
        else:
            dims = [self.group_dim if dim in self.dims else dim for dim in variable.dims]
        result = xr.Variable([*self.q_dims, *dims], values)
        if self.labels is not None and result.dtype.kind in "biu":
            # For an empty group of integers, argpeak gives the type's lowest value, but xarray
            # gives NaN. So put NaN there.
            has_members = np.isin(np.arange(result.sizes[self.group_dim]), self.labels.labels)
            if not has_members.all():
                result = result.where(xr.Variable([self.group_dim], has_members))
        result.attrs = self.attributes_of(variable)
        return result
