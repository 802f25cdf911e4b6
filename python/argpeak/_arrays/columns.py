"""Columns of pandas' own types and of Arrow, which NumPy cannot read in place."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from argpeak._types import Array

# So much of a column, or of a mask, is expanded at a time.
PIECE_BYTES = 4 << 20


class Chunk(NamedTuple):
    length: int
    # From a slice to its elements, and where they are null, or None.
    read: Callable[[slice], tuple[Array, Array | None]]


class Column:
    """A slice of it is an ndarray, with NaN or NaT for a null, or else a masked array."""

    ndim = 1

    def __init__(self, dtype: np.dtype[Any], chunks: Sequence[Chunk], has_nulls: bool) -> None:
        self._chunks = [chunk for chunk in chunks if chunk.length]
        self._starts = [0, *accumulate(chunk.length for chunk in self._chunks)]
        self.dtype = dtype
        self.size = self._starts[-1]
        self.shape = (self.size,)
        self.strides = (dtype.itemsize,)
        self.has_mask = has_nulls and dtype.kind in "biu"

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
        if self.has_mask:
            return np.ma.MaskedArray(elements, hidden)
        filled = elements.copy() if len(parts) == 1 else elements
        filled[np.flatnonzero(hidden)] = np.nan if self.dtype.kind == "f" else "NaT"
        return filled


def _joined(parts: Sequence[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def whole(x: Array) -> Array:
    return x[slice(None), ...] if isinstance(x, Column) else x


def pandas_column(x: Any) -> Array:
    array = getattr(x, "array", x)
    if getattr(array.dtype, "tz", None) is not None:
        return np.asarray(array.tz_convert(None))
    dtype = getattr(array.dtype, "numpy_dtype", array.dtype)
    if isinstance(x.dtype, np.dtype) or not isinstance(dtype, np.dtype) or dtype.kind in "OSUV":
        return np.asarray(x)

    def read(part: slice) -> tuple[Array, Array | None]:
        if dtype.kind in "mM":  # Only Arrow's times come here, and pandas cannot fill its dates.
            return np.asarray(array[part].__arrow_array__()).astype(dtype, copy=False), None
        nulls = array[part].isna()
        return array[part].to_numpy(dtype, na_value=dtype.type(0)), nulls if nulls.any() else None

    starts = range(0, len(array), PIECE_BYTES)
    has_nulls = any(array[start : start + PIECE_BYTES].isna().any() for start in starts)
    return Column(dtype, [Chunk(len(array), read)], has_nulls)


def is_arrow(x: object) -> bool:
    return hasattr(x, "__arrow_c_stream__") or hasattr(x, "__arrow_c_array__")


def has_arrow_reader() -> bool:
    return find_spec("nanoarrow") is not None


def arrow_columns(name: str, x: object) -> Array | list[Array] | None:
    """A column, or a table's columns. None for a column of tensors, or of encoded numbers."""
    import nanoarrow

    try:
        stream = nanoarrow.c_array_stream(x)
        schema = nanoarrow.Schema(stream.get_schema())
        is_table = schema.type == nanoarrow.Type.STRUCT
        fields = schema.fields if is_table else [schema]
        other = next((field for field in fields if field.type.name not in _ARROW_TYPES), None)
    except RuntimeError as error:
        raise TypeError(f"{name} has a type that is not one of Arrow's own: {error}") from None
    if other is not None and (is_table or other.type.name not in _LEFT_TO_NUMPY):
        which = f"column {other.name!r} of {name}" if is_table else name
        raise TypeError(
            f"{which} has Arrow's type {other.type.name.lower()}. Cast it to numbers or times"
        )
    chunks = list(stream)
    if (is_table or other is not None) and any(chunk.view().null_count for chunk in chunks):
        raise TypeError(
            f"{name} is a {schema.type.name.lower()} column with nulls. Cast it to plain columns"
        )
    if other is not None or not fields:
        return None
    if not is_table:
        return _arrow_column(schema, chunks)
    # A table's offset and length apply to each of its columns.
    return [
        _arrow_column(field, [one.child(i)[one.offset : one.offset + len(one)] for one in chunks])
        for i, field in enumerate(fields)
    ]


_LEFT_TO_NUMPY = ("FIXED_SIZE_LIST", "EXTENSION", "DICTIONARY", "RUN_END_ENCODED")
_ARROW_TYPES = {
    **{
        f"{sign}INT{bits}": f"{sign}int{bits}".lower()
        for sign in ("", "U")
        for bits in (8, 16, 32, 64)
    },
    **{"BOOL": "?", "HALF_FLOAT": "f2", "FLOAT": "f4", "DOUBLE": "f8"},
    **{"DATE32": "M8[D]", "DATE64": "M8[ms]", "TIMESTAMP": "M8[{}]", "DURATION": "m8[{}]"},
}
_ARROW_UNITS = {"SECOND": "s", "MILLI": "ms", "MICRO": "us", "NANO": "ns"}


def _arrow_column(schema: Any, arrays: Sequence[Any]) -> Array:
    code = _ARROW_TYPES[schema.type.name]
    dtype = np.dtype(code.format(_ARROW_UNITS[schema.unit.name]) if "{" in code else code)
    stored = np.dtype(np.int32) if schema.type.name == "DATE32" else dtype
    views = [array.view() for array in arrays]
    has_nulls = any(view.null_count for view in views)
    chunks = [Chunk(len(view), partial(_read_arrow, view, stored, dtype)) for view in views]
    column = Column(dtype, chunks, has_nulls)
    is_in_place = len(chunks) == 1 and not has_nulls and stored == dtype and dtype.kind != "b"
    return whole(column) if is_in_place else column


def _read_arrow(
    view: Any, stored: np.dtype[Any], dtype: np.dtype[Any], part: slice
) -> tuple[Array, Array | None]:
    start, stop = view.offset + part.start, view.offset + part.stop

    def bits(buffer: int, flip: bool) -> Array:
        packed = np.frombuffer(view.buffer(buffer), np.uint8)[start // 8 : (stop + 7) // 8]
        return np.unpackbits(~packed if flip else packed, bitorder="little")[start % 8 :][
            : stop - start
        ].view(bool)

    nulls = bits(0, flip=True) if view.null_count else None
    if dtype.kind == "b":
        return bits(1, flip=False), nulls
    return np.frombuffer(view.buffer(1), stored)[start:stop].astype(dtype, copy=False), nulls
