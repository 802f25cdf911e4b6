"""What an adapter finds in an argument: its elements, and what else its library means by it."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np

from argpeak._types import Array, Nan


class Unit(NamedTuple):
    name: str
    # From bare values to a quantity. None for a library that argpeak does not know.
    attach: Callable[[Array], Array] | None = None
    # From a quantity to a bare number in this unit.
    convert: Callable[[Any], Any] | None = None


class Operand(NamedTuple):
    # An ndarray, a masked array with a masked element, a Column, a Dask array or a DLPack array.
    data: Array
    # The rule of the library's own reductions.
    nan: Nan = "propagate"
    unit: Unit | None = None
    # The axes' names.
    dims: tuple[Hashable, ...] | None = None
    # For each axis, the names of its positions, in one of the forms that indexes.py compares.
    indexes: tuple[Any, ...] | None = None
    # What is masked is a column's nulls.
    has_nulls: bool = False
    # Its times had a zone, and are now UTC.
    is_zoned: bool = False
    is_lazy: bool = False

    def without(self, axis: int | None) -> "Operand":
        """A stand-in for one result for each line along that axis, to match other arrays with."""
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
