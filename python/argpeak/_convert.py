"""Lists, tables and NumPy's own variants as plain arrays, refusing what that would falsify."""

import re
import sys
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from argpeak import _native
from argpeak._columns import Column, arrow_columns, has_arrow_reader, is_arrow, pandas_column, whole
from argpeak._types import Array


def dask_array_in(x: Array) -> Array | None:
    """x if it is a Dask array, or the one that an xarray object wraps."""
    if not hasattr(x, "__dask_graph__") or (dask := sys.modules.get("dask.array")) is None:
        return None
    inner = getattr(x, "data", x)
    return inner if isinstance(inner, dask.Array) else None


def as_ndarray(name: str, x: Array) -> Array:
    array = whole(as_array(name, x))
    if has_mask(array):
        raise ValueError(
            f"{name} has masked elements or missing integers, which only x and where may have, in "
            "the reductions and topk. Fill them, as with filled(), fillna() or fill_null()"
        )
    return array


def has_mask(x: Array) -> bool:
    """For what as_array() gives."""
    if isinstance(x, Column):
        return x.has_mask
    return type(x) is not np.ndarray and isinstance(x, np.ndarray) and np.ma.isMaskedArray(x)


def as_array(name: str, x: Array) -> Array:
    """An ndarray, a Column, or a masked array that has a masked element."""
    if hasattr(x, "__dask_graph__") and x.__dask_graph__() is not None:
        raise ValueError(
            f"{name} is lazy, and only x of a reduction, topk, pooling or find_peaks can be. "
            f"Pass {name}.compute(), or call this on each block"
        )
    if not isinstance(x, np.ndarray | Column):
        with _native.KeepingSubnormals():
            x = _converted(name, x)
    if isinstance(x, Column):
        return x
    array = x if has_mask(x) and _has_masked_elements(x) else np.asarray(x)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _converted(name: str, x: Array) -> Array:
    if hasattr(x, "todense"):
        raise TypeError(
            f"{name} is sparse, and argpeak reads dense arrays. Pass {name}.todense(), "
            f"or {name}.data for the stored elements alone"
        )
    if _has_masked_elements(x):
        raise ValueError(f"{name} is a list with masked elements. Join it with np.ma.stack()")
    is_pandas = hasattr(x, "isna")
    columns = _pandas_columns(name, x) if is_pandas else None
    if not is_pandas and is_arrow(x) and has_arrow_reader():
        columns = arrow_columns(name, x)
    if columns is not None:
        return _table(name, columns) if isinstance(columns, list) else columns
    try:
        array = np.asarray(x)
    except ValueError as error:
        raise ValueError(f"{name} is not an array: {error}") from None
    if array.dtype == object and array.ndim == 0:
        raise TypeError(
            f"{name} is of type {type(x).__name__}, which NumPy reads as one object. "
            "Pass an array, or a list of numbers"
        )
    if isinstance(x, list | tuple) and _has_altered_elements(x, array):
        raise _rounding_error(name, array.dtype)
    if not is_pandas and is_arrow(x) and _may_be_altered(x, array):
        cure = (
            "Cast it to plain columns"
            if has_arrow_reader()
            else "To read it, pip install nanoarrow"
        )
        raise ValueError(
            f"{name} has nulls, integers or types that NumPy would round or lose. {cure}"
        )
    return array


def _has_masked_elements(x: object) -> bool:
    if isinstance(x, np.ma.MaskedArray):
        return x.dtype.names is None and bool(np.ma.is_masked(x))
    if not isinstance(x, list | tuple):
        return False
    nested = (list, tuple, np.ma.MaskedArray)
    return any(issubclass(kind, nested) for kind in set(map(type, x))) and any(
        map(_has_masked_elements, x)
    )


def _pandas_columns(name: str, x: Any) -> Array | list[Array] | None:
    """None where NumPy's own conversion loses nothing."""
    dtypes = set(x.dtypes) if x.ndim == 2 else {x.dtype}
    if any(dtype.name == "category" for dtype in dtypes):
        raise TypeError(f"{name} is categorical. Pass its codes, or convert it with astype()")
    if len(dtypes) <= 1 and all(isinstance(dtype, np.dtype) for dtype in dtypes):
        return None
    return [pandas_column(one) for _, one in x.items()] if x.ndim == 2 else pandas_column(x)


def _table(name: str, columns: Sequence[Array]) -> Array:
    columns = [whole(column) for column in columns]
    kinds = {column.dtype.kind for column in columns}
    if not (kinds <= set("biuf") or kinds in ({"m"}, {"M"})):
        names = ", ".join(sorted({str(column.dtype) for column in columns}))
        raise TypeError(f"{name} has columns of {names}, but they must be all numbers or all times")
    dtype = np.result_type(*{column.dtype for column in columns})
    table = np.empty((len(columns[0]), len(columns)), dtype, order="F")
    for column, copy in zip(columns, table.T, strict=True):
        copy[:] = np.ma.filled(column, 0)
        if not _is_exact(np.ma.filled(column, 0), copy):
            raise _rounding_error(name, dtype)
    if not any(map(has_mask, columns)):
        return table
    return np.ma.MaskedArray(table, np.stack([np.ma.getmaskarray(one) for one in columns]).T)


def _is_exact(column: Array, copy: Array) -> bool:
    if column.dtype == copy.dtype or column.dtype.kind in "bf" or column.dtype.itemsize < 8:
        return True
    if column.dtype.kind in "iu" and (copy >= float(np.iinfo(column.dtype).max)).any():
        return False
    return bool(np.array_equal(copy.astype(column.dtype), column, equal_nan=True))


def _rounding_error(name: str, dtype: np.dtype[Any]) -> ValueError:
    if dtype.kind in "mM":
        return ValueError(f"{name} has times that would overflow in {dtype}. Give it one unit")
    return ValueError(f"{name} has integers that NumPy would round to {dtype}. Give it one type")


def _has_altered_elements(x: Sequence[Any], array: Array) -> bool:
    """Integers become float64 beside floats, or beside integers that no one type holds.
    Times take the finest unit."""
    if array.dtype.kind in "mM":
        pairs = zip(map(np.asarray, x), map(np.asarray, array), strict=True)
        return not all(_is_exact(own, copy) for own, copy in pairs)
    if array.dtype != np.float64 or not (large := np.abs(array) >= 2**53).any():
        return False
    exact = np.array(x, object)[large]
    return any(isinstance(n, Integral) and int(n) != int(float(n)) for n in exact)


def _may_be_altered(x: Any, array: Array) -> bool:
    """Polars and PyArrow give NumPy floats for integers with nulls, and for any mix of types."""
    own = getattr(x, "dtypes", None) or getattr(getattr(x, "schema", None), "types", None)
    types = own or [getattr(x, "dtype", None) or getattr(x, "type", "int")]
    names = [str(kind).lower() for kind in types]
    parts = getattr(x, "columns", []) if own else [x]
    if any(
        "dictionary" in name and part.null_count for name, part in zip(names, parts, strict=False)
    ):
        return True
    if len(set(names)) > 1 and not all(re.search("int|bool|float|double", name) for name in names):
        return array.dtype.kind in "iuf"
    return array.dtype.kind == "f" and any(
        re.search("int|bool", name) and not (np.abs(column) < np.float64(2**53)).all()
        for name, column in zip(names, array.T if own else [array], strict=False)
    )
