"""Reads Polars' series and data frames, with their nulls."""

import re

import polars as pl

from argpeak._arrays.columns import Chunk, Column, column, column_name, rows_of, table, type_error
from argpeak._arrays.operand import Operand
from argpeak._types import Array

_INTEGERS = (pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64)
# If a series of one of these types has a null, to_numpy() gives floats or Python objects. To keep
# the type exact, its nulls are filled with 0 first and reported separately.
_EXACT = (*_INTEGERS, pl.Boolean)
_TIMES = (pl.Date, pl.Datetime, pl.Duration)
# Earlier versions panic, or crash the process, when they hand an array to NumPy 2.
_OLDEST_VERSION = (1, 1)


def read(name: str, x: Array) -> Operand:
    _refuse_old_polars(name)
    if isinstance(x, pl.DataFrame):
        columns = [read(column_name(name, one.name), one) for one in x.get_columns()]
        return table(name, x.columns, columns, x.height)
    if x.dtype == pl.Array:
        # Each fixed-size list becomes a row. Flattening turns a null list into null elements, so no
        # separate mask for whole rows is passed.
        return rows_of(read(name, x.reshape((-1,))), x.shape + x.dtype.shape, None)
    if not (x.dtype in _EXACT or x.dtype in _TIMES or x.dtype.is_float()):
        raise type_error(name, x.dtype)

    def part_of(part: slice) -> tuple[Array, Array | None]:
        piece = x[part]
        nulls = _nulls_in(piece)
        if nulls is not None and x.dtype in _EXACT:
            piece = piece.fill_null(strategy="zero")
        return piece.to_numpy(), nulls

    dtype, has_nulls = x[:0].to_numpy().dtype, x.null_count() > 0
    is_in_place = x.n_chunks() == 1 and not has_nulls and x.dtype not in (pl.Boolean, pl.Date)
    data = x.to_numpy() if is_in_place else Column(dtype, [Chunk(len(x), part_of)], has_nulls)
    return column(data, getattr(x.dtype, "time_zone", None) is not None)


def _refuse_old_polars(name: str) -> None:
    version = tuple(map(int, re.findall(r"\d+", pl.__version__)[:2]))
    if version < _OLDEST_VERSION:
        oldest = ".".join(map(str, _OLDEST_VERSION))
        raise ValueError(
            f"{name} comes from Polars {pl.__version__}, but argpeak needs {oldest} or later: "
            "pip install --upgrade polars"
        )


def _nulls_in(series: Array) -> Array | None:
    return series.is_null().to_numpy() if series.null_count() else None
