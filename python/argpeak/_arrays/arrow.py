"""Reads data in Apache Arrow's memory format.

column_of() reads raw Arrow buffers, and also serves the PyArrow adapter. read() uses nanoarrow to
get those buffers from any object that offers Arrow's C interface. Both return an Operand, which
holds an argument's elements and what is known about them. Data that NumPy cannot view in place
becomes a Column, which converts one slice at a time.
"""

import json
from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from argpeak._arrays.columns import Chunk, Column, column, column_name, table, type_error, whole
from argpeak._arrays.operand import Operand
from argpeak._types import Array

_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_DTYPES = {
    **{name.upper(): name for name in _INTEGERS},
    **{"BOOL": "?", "HALF_FLOAT": "f2", "FLOAT": "f4", "DOUBLE": "f8"},
    **{"DATE32": "M8[D]", "DATE64": "M8[ms]", "TIMESTAMP": "M8[{}]", "DURATION": "m8[{}]"},
}
_UNITS = {"SECOND": "s", "MILLI": "ms", "MICRO": "us", "NANO": "ns"}


class Buffers(NamedTuple):
    """The raw buffers of one Arrow array whose elements have a fixed width, such as int32."""

    # A bitmap with a 0 for each null element, or None if the array has no nulls.
    validity: Any
    values: Any
    offset: int
    length: int


def column_of(dtype: np.dtype[Any], arrays: Sequence[Buffers], is_zoned: bool) -> Operand:
    has_nulls = any(array.validity is not None for array in arrays)
    chunks = [Chunk(array.length, partial(_part_of, array, dtype)) for array in arrays]
    data = Column(dtype, chunks, has_nulls)
    is_in_place = len(chunks) == 1 and not has_nulls and dtype not in ("?", "M8[D]")
    return column(whole(data) if is_in_place else data, is_zoned)


def _part_of(array: Buffers, dtype: np.dtype[Any], part: slice) -> tuple[Array, Array | None]:
    start, stop = array.offset + part.start, array.offset + part.stop

    def bits(buffer: Any) -> Array:
        packed = np.frombuffer(buffer, np.uint8)[start // 8 : (stop + 7) // 8]
        return np.unpackbits(packed, bitorder="little")[start % 8 :][: stop - start].view(bool)

    nulls = None if array.validity is None else ~bits(array.validity)
    if dtype.kind == "b":
        return bits(array.values), nulls
    stored = np.dtype(np.int32) if dtype == "M8[D]" else dtype
    return np.frombuffer(array.values, stored, stop)[start:].astype(dtype, copy=False), nulls


def refuse_pandas_index(name: str, names: Sequence[str], metadata: Any) -> None:
    """Raises ValueError if one of the table's columns is really a pandas index.

    pandas stores a frame's index as extra columns when it converts to Arrow or Parquet. Those row
    labels would be compared as if they were data.
    """
    notes = json.loads(dict((metadata or {}).items()).get(b"pandas", "{}"))
    if stored := [one for one in notes.get("index_columns", []) if one in names]:
        raise ValueError(
            f"{name} holds a pandas index, which must not compete, in the columns {stored}. "
            f"Drop them, or pass {name}.to_pandas()"
        )


def read(name: str, x: Array) -> Operand:
    if find_spec("nanoarrow") is None:
        raise ValueError(f"{name} holds Arrow data. To read it, pip install nanoarrow")
    import nanoarrow

    try:
        stream = nanoarrow.c_array_stream(x)
        schema, arrays = nanoarrow.Schema(stream.get_schema()), list(stream)
        is_table = schema.type == nanoarrow.Type.STRUCT
    except RuntimeError as error:
        raise TypeError(f"{name} has a type that is not one of Arrow's own: {error}") from None
    if not is_table:
        return _column(name, schema, arrays)
    if any(array.view().null_count for array in arrays):
        raise type_error(name, "struct, with nulls")
    names = [field.name for field in schema.fields]
    refuse_pandas_index(name, names, schema.metadata)
    # Arrow stores a table as a struct array with a child for each column. Slicing the struct does
    # not slice its children, so its offset and length are applied to each child here.
    columns = [
        _column(
            column_name(name, field.name),
            field,
            [one.child(i)[one.offset : one.offset + len(one)] for one in arrays],
        )
        for i, field in enumerate(schema.fields)
    ]
    return table(name, names, columns, sum(map(len, arrays)))


def _column(name: str, schema: Any, arrays: Sequence[Any]) -> Operand:
    if (code := _DTYPES.get(schema.type.name)) is None:
        raise type_error(name, schema.type.name.lower())
    dtype = np.dtype(code.format(_UNITS[schema.unit.name]) if "{" in code else code)
    buffers = [
        Buffers(view.buffer(0) if view.null_count else None, view.buffer(1), view.offset, len(view))
        for view in (array.view() for array in arrays)
    ]
    return column_of(dtype, buffers, schema.type.name == "TIMESTAMP" and bool(schema.timezone))
