"""Helps to read the columns and tables of data frame libraries, such as pandas, Polars and Arrow.

NumPy cannot view a column in place if, for example, it has nulls or is stored in several chunks.
The class Column converts such data one slice at a time. An Operand holds an argument's elements
together with what is known about them, such as the names of its rows and columns.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from argpeak import _native
from argpeak._arrays.operand import Operand
from argpeak._types import Array

# A long column or mask is converted to NumPy in pieces of this size, to keep the copies small.
PIECE_BYTES = 4 << 20


class Chunk(NamedTuple):
    length: int
    # Takes a slice of the chunk, and returns (elements, nulls). `nulls` has a bool for each
    # element, which is true for a null. It may be None if the slice has no nulls.
    read: Callable[[slice], tuple[Array, Array | None]]


class Column:
    """A 1-D column that is converted to NumPy only when it is sliced.

    A slice is an ndarray, or a masked array in which the nulls are masked. If `fill` is given, the
    nulls are replaced by that value instead.
    """

    ndim = 1

    def __init__(
        self, dtype: np.dtype[Any], chunks: Sequence[Chunk], has_nulls: bool, fill: object = None
    ) -> None:
        self._chunks = [chunk for chunk in chunks if chunk.length]
        self._starts = [0, *accumulate(chunk.length for chunk in self._chunks)]
        self._fill = fill
        self.dtype = dtype
        self.size = self._starts[-1]
        self.shape = (self.size,)
        self.strides = (dtype.itemsize,)
        self.has_mask = has_nulls

    def filled(self, fill: object) -> "Column":
        return Column(self.dtype, self._chunks, False, fill)

    def __getitem__(self, place: tuple[Any, ...]) -> Array:
        start, stop, _ = place[0].indices(self.size)
        parts = []
        while start < stop:
            number = bisect_right(self._starts, start) - 1
            first, end = self._starts[number], min(stop, self._starts[number + 1])
            parts.append(self._chunks[number].read(slice(start - first, end - first)))
            start = end
        elements = _joined([one for one, _ in parts]) if parts else np.empty(0, self.dtype)
        if all(nulls is None for _, nulls in parts):
            return elements
        hidden = _joined(
            [np.zeros(len(one), bool) if nulls is None else nulls for one, nulls in parts]
        )
        if self._fill is None:
            return np.ma.MaskedArray(elements, hidden)
        filled = elements.copy() if len(parts) == 1 else elements
        filled[np.flatnonzero(hidden)] = self._fill
        return filled


def _joined(parts: Sequence[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def whole(data: Array) -> Array:
    return data[slice(None), ...] if isinstance(data, Column) else data


def has_mask(data: Array) -> bool:
    if isinstance(data, Column):
        return data.has_mask
    return type(data) is not np.ndarray and isinstance(data, np.ndarray) and np.ma.isMA(data)


def column(data: Array, is_zoned: bool = False) -> Operand:
    indexes = (None,) if data.ndim == 1 else None
    return Operand(data, "omit", indexes=indexes, has_nulls=has_mask(data), is_zoned=is_zoned)


def rows_of(elements: Operand, shape: Sequence[int], nulls: Array | None) -> Operand:
    """Turns a column of lists, all of one length, into an array with a row for each list.

    `elements` holds the items of all the lists, end to end. `nulls` is None, or has a bool for each
    list that is true if the whole list is null. Such a row is masked.
    """
    rows = whole(elements.data).reshape(*shape, *elements.data.shape[1:])
    if nulls is not None:
        spread = nulls.reshape(-1, *[1] * (rows.ndim - 1))
        rows = np.ma.MaskedArray(np.asarray(rows), np.ma.getmaskarray(rows) | spread)
    return column(rows, elements.is_zoned)


def table(name: str, names: Sequence[Any], columns: Sequence[Operand], length: int) -> Operand:
    """Copies the columns into one 2-D array, of a type that holds all their values exactly."""
    for label, one in zip(names, columns, strict=True):
        one.refuse_unit(column_name(name, label))
        if one.data.ndim != 1:
            raise TypeError(f"{column_name(name, label)} holds lists. Pass that column alone")
    arrays = [whole(one.data) for one in columns]
    dtype = common_dtype(name, arrays) if arrays else np.dtype(float)
    if len({one.is_zoned for one in columns}) > 1:
        raise TypeError(
            f"{name} has times with a zone and times without one, which cannot be compared. "
            "Give each column a zone"
        )
    copy: Array = np.empty((length, len(arrays)), dtype, order="F")
    for array, own in zip(arrays, copy.T, strict=True):
        _native.keeping_subnormals(partial(np.copyto, own), np.ma.filled(array, 0))
    if any(map(has_mask, arrays)):
        copy = np.ma.MaskedArray(copy, np.stack([np.ma.getmaskarray(one) for one in arrays]).T)
    return column(copy, any(one.is_zoned for one in columns))._replace(indexes=(None, names))


def column_name(name: str, label: object) -> str:
    return f"column {label!r} of {name}"


def common_dtype(name: str, parts: Sequence[Array]) -> np.dtype[Any]:
    """Returns the type to which NumPy would promote the parts if it joined them.

    It raises an error if that type would change an element, as float64 does to the integer 2**53 +
    1.
    """
    dtypes = {part.dtype for part in parts}
    if len(dtypes) == 1:
        only: np.dtype[Any] = dtypes.pop()
        return only
    kinds = {dtype.kind for dtype in dtypes}
    if not (kinds <= set("biuf") or kinds in ({"m"}, {"M"})):
        names = ", ".join(sorted(map(str, dtypes)))
        raise TypeError(f"{name} has parts of {names}, but they must be all numbers or all times")
    dtype = np.result_type(*dtypes)
    if not all(_holds(dtype, np.ma.filled(part, 0)) for part in parts):
        raise rounding_error(name, dtype)
    return dtype


def _holds(dtype: np.dtype[Any], part: Array) -> bool:
    if part.dtype == dtype or part.dtype.kind in "bf" or part.dtype.itemsize < 8:
        return True
    try:
        copy = part.astype(dtype)
    except OverflowError:
        return False
    if part.dtype.kind in "iu" and (copy >= float(np.iinfo(part.dtype).max)).any():
        return False
    return bool(np.array_equal(copy.astype(part.dtype), part, equal_nan=True))


def rounding_error(name: str, dtype: np.dtype[Any]) -> ValueError:
    if dtype.kind in "mM":
        return ValueError(f"{name} has times that would overflow in {dtype}. Give it one unit")
    return ValueError(f"{name} has integers that NumPy would round to {dtype}. Give it one type")


def type_error(name: str, kind: object) -> TypeError:
    return TypeError(f"{name} has the type {kind}. Cast it to plain numbers or times")
