"""Lists, pandas and NumPy's own variants as plain arrays, refusing what that would falsify."""

import sys
from numbers import Integral
from typing import Any

import numpy as np

from argpeak import _native
from argpeak._types import Array


def dask_array_in(x: Array) -> Array | None:
    """x if it is a Dask array, or the one that an xarray object wraps."""
    if not hasattr(x, "__dask_graph__") or (dask := sys.modules.get("dask.array")) is None:
        return None
    inner = getattr(x, "data", x)
    return inner if isinstance(inner, dask.Array) else None


def as_ndarray(name: str, x: Array) -> Array:
    if hasattr(x, "__dask_graph__") and x.__dask_graph__() is not None:
        raise ValueError(
            f"{name} is lazy, and only the reductions of a Dask array can stay so. "
            f"Pass {name}.compute(), or call this on each block"
        )
    if _has_masked_elements(x):
        raise ValueError(
            f"{name} has masked elements, and argpeak takes no mask. For floats, pass "
            f"np.ma.filled({name}, np.nan), or dask.array.ma's, with nan='omit' where the call "
            "has it; else fill with a value that cannot win"
        )
    if isinstance(x, np.ndarray):
        array = np.asarray(x)
    else:
        with _native.KeepingSubnormals():
            array = _converted(name, x)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _converted(name: str, x: Array) -> Array:
    if hasattr(x, "todense"):
        raise TypeError(
            f"{name} is sparse, and argpeak reads dense arrays. Pass {name}.todense(), "
            f"or {name}.data for the stored elements alone"
        )
    try:
        array = np.asarray(x)
    except ValueError as error:
        raise ValueError(f"{name} is not an array: {error}") from None
    if array.dtype == object and array.ndim == 0:
        raise TypeError(
            f"{name} is of type {type(x).__name__}, which NumPy reads as one object. "
            "Pass an array, or a list of numbers"
        )
    columns = _pandas_columns(x)
    for column in columns:
        _check_column(name, column)
    if array.dtype == object and array.ndim == 2 and columns:  # Nullable columns.
        array = np.column_stack(columns)
    if _has_rounded_integers(x, array):
        raise ValueError(f"{name} has integers that NumPy would round to float64. Give it one type")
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


def _pandas_columns(x: Any) -> list[Any]:
    if not hasattr(x, "isna"):
        return []
    return [column for _, column in x.items()] if x.ndim == 2 else [x]


def _check_column(name: str, column: Any) -> None:
    if column.dtype.name == "category":
        raise TypeError(f"{name} is categorical. Pass its codes, or convert it with astype()")
    if (
        not isinstance(column.dtype, np.dtype)
        and column.dtype.kind in "iub"
        and column.isna().any()
    ):
        raise ValueError(
            f"{name} has missing integers or booleans (pd.NA). Use {name}.dropna(), or "
            f"{name}.astype('float64') with nan='omit' if float64 holds the values"
        )


def _has_rounded_integers(x: Any, array: Array) -> bool:
    """Integers become float64 beside floats, or beside integers that no one type holds."""
    is_mixed = isinstance(x, list | tuple) or any(c.dtype.kind in "iu" for c in _pandas_columns(x))
    if array.dtype != np.float64 or not is_mixed:
        return False
    large = np.abs(array) >= 2**53
    if not large.any():
        return False
    exact = np.array(x, object) if isinstance(x, list | tuple) else np.asarray(x.astype(object))
    return any(isinstance(n, Integral) and int(n) != int(float(n)) for n in exact[large])
