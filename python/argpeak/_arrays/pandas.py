"""Reads pandas' series, data frames, indexes and extension arrays, with their labels and nulls."""

import numpy as np
import pandas as pd

from argpeak import _arrays
from argpeak._arrays.columns import (
    PIECE_BYTES,
    Chunk,
    Column,
    column,
    column_name,
    table,
    type_error,
)
from argpeak._arrays.operand import Operand
from argpeak._types import Array

_NULLABLE = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)


def read(name: str, x: Array) -> Operand:
    if isinstance(x, pd.DataFrame):
        return _frame(name, x)._replace(indexes=(x.index, x.columns))
    operand = _column(name, x)
    if not isinstance(x, pd.Series):
        return operand
    return operand._replace(indexes=(x.index, *[None] * (operand.data.ndim - 1)))


def _frame(name: str, x: Array) -> Operand:
    dtypes = set(x.dtypes)
    if len(dtypes) == 1 and isinstance(dtypes.pop(), np.dtype):
        return _in_place(name, x)
    columns = [_column(column_name(name, label), one) for label, one in x.items()]
    return table(name, x.columns, columns, len(x))


def _column(name: str, x: Array) -> Operand:
    if isinstance(x.dtype, np.dtype) or isinstance(x, pd.arrays.NumpyExtensionArray):
        return _in_place(name, x)
    array = x.array if isinstance(x, pd.Series | pd.Index) else x
    if isinstance(array, _NULLABLE):
        return column(_nullable(array))
    if isinstance(x.dtype, pd.ArrowDtype):
        return _arrays.read(name, array.__arrow_array__())
    if isinstance(x.dtype, pd.DatetimeTZDtype):
        return column(np.asarray(array.tz_convert(None)), is_zoned=True)
    if isinstance(x.dtype, pd.CategoricalDtype):
        raise TypeError(f"{name} is categorical. Pass its codes, or convert it with astype()")
    if isinstance(x.dtype, pd.SparseDtype) and (dense := np.asarray(x)).dtype == x.dtype.subtype:
        return column(dense)
    raise type_error(name, x.dtype)


def _in_place(name: str, x: Array) -> Operand:
    return column(_arrays.read(name, np.asarray(x)).data)


def _nullable(array: Array) -> Column:
    dtype = array.dtype.numpy_dtype

    def part_of(part: slice) -> tuple[Array, Array | None]:
        nulls = array[part].isna()
        return array[part].to_numpy(dtype, na_value=dtype.type(0)), nulls if nulls.any() else None

    starts = range(0, len(array), PIECE_BYTES)
    has_nulls = any(array[start : start + PIECE_BYTES].isna().any() for start in starts)
    return Column(dtype, [Chunk(len(array), part_of)], has_nulls)
