"""Defines Operand, the common form into which an array argument of any library is read.

An Operand holds the elements, and whatever else the array's library attaches to them: a physical
unit, labels for the axes, and a rule for missing values.
"""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np

from argpeak._types import Array, Nan


class Unit(NamedTuple):
    name: str
    # Turns plain numbers into a quantity with this unit. It is None if argpeak does not know the
    # library that the unit comes from.
    attach: Callable[[Array], Array] | None = None
    # Converts a quantity to this unit, and returns the plain number.
    convert: Callable[[Any], Any] | None = None


class Operand(NamedTuple):
    # The elements. They are in an ndarray, a masked array that hides at least one element, a Column
    # (see columns.py), a Dask array, or an array that offers the DLPack protocol.
    data: Array
    # How the array's own library treats NaN in a reduction: NumPy propagates it, and pandas omits
    # it. This is the default for the `nan` option.
    nan: Nan = "propagate"
    unit: Unit | None = None
    # The name of each axis, as in xarray.
    dims: tuple[Hashable, ...] | None = None
    # For each axis, the labels of its positions, such as a pandas index, or None if it has none.
    indexes: tuple[Any, ...] | None = None
    # True if the masked elements of `data` are the nulls of a data frame's column, and do not come
    # from a user's masked array.
    has_nulls: bool = False
    # True if the elements are times that had a time zone. `data` holds them in UTC.
    is_zoned: bool = False
    # True for a Dask array, whose elements have not been computed.
    is_lazy: bool = False

    def without(self, axis: int | None) -> "Operand":
        """Returns a placeholder with the shape and labels that remain once `axis` is reduced.

        An argument with one entry for each row, such as a temperature, is lined up with this
        placeholder. Without an axis or without labels, there is nothing to line up, and the result
        only wraps `data`.
        """
        if axis is None or self.indexes is None:
            return Operand(self.data)

        def rest(entries: Any) -> Any:
            return entries and (*entries[:axis], *entries[axis + 1 :])

        results = np.broadcast_to(False, rest(tuple(self.data.shape)))
        return Operand(results, dims=rest(self.dims), indexes=rest(self.indexes))

    def refuse_unit(self, name: str) -> None:
        if self.unit is not None:
            raise ValueError(
                f"{name} has the unit {self.unit.name}, which would be lost here. "
                "Pass its bare numbers, such as its magnitude or value"
            )
