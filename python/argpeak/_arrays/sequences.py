"""Reads lists, tuples and other Python sequences as NumPy arrays.

np.asarray() alone would silently round a large integer that stands among floats, and would drop the
masks and units of the items. This module raises an error in those cases.
"""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from argpeak import _arrays, _native
from argpeak._arrays.columns import common_dtype, has_mask, rounding_error, whole
from argpeak._arrays.operand import Operand
from argpeak._types import Array

_SCALARS = (int, float, complex, str, bytes, type(None), np.generic)
_MOST_AXES = 64


def read(name: str, x: Iterable[Any]) -> Operand:
    items = _plain(name, x if isinstance(x, list | tuple) else list(x), 1)
    try:
        array = _native.keeping_subnormals(np.asarray, items)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{name} is not an array: {error}") from None
    # NumPy has converted all the times to the finest unit among them. This call raises an error if
    # one of them overflowed in that unit.
    if array.dtype.kind in "mM":
        common_dtype(name, list(_leaves(items)))
    elif array.dtype == np.float64 and (large := np.abs(array) >= 2**53).any():
        exact = np.array(items, object)[large]
        if any(isinstance(n, Integral) and int(n) != int(float(n)) for n in exact):
            raise rounding_error(name, array.dtype)
    return _arrays.read(name, array)


def _plain(name: str, items: Any, depth: int) -> Any:
    """Converts the items recursively, until only scalars, lists and plain ndarrays are left."""
    if depth > _MOST_AXES:
        raise ValueError(f"{name} is not an array: its lists are nested over {_MOST_AXES} deep")
    if all(issubclass(kind, _SCALARS) for kind in set(map(type, items))):
        return items
    return [
        _plain(name, item, depth + 1) if isinstance(item, list | tuple) else _item(name, item)
        for item in items
    ]


def _item(name: str, item: Array) -> Array:
    if isinstance(item, _SCALARS):
        return item
    operand = _arrays.read(f"an item of {name}", item)
    if has_mask(operand.data):
        raise ValueError(f"{name} is a list with masked elements. Join it with np.ma.stack()")
    if operand.unit is not None or operand.is_zoned or operand.is_lazy:
        raise ValueError(
            f"{name} is a list of arrays that are lazy, or have a unit or a time zone. "
            "Join them with their own library"
        )
    return np.asarray(whole(operand.data))[()]


def _leaves(items: Any) -> Iterable[Array]:
    if not isinstance(items, list | tuple):
        yield np.asarray(items)
        return
    for item in items:
        yield from _leaves(item)
