"""Checks, combines and slices the masks that say which elements of the input x take part in a call.

There are two kinds. The user's `where` argument is true for the elements to use. x may also have a
mask of its own, as a masked array or a column with nulls, which is true for those to leave out.
"""

import math
from typing import Any

import numpy as np

from argpeak._arrays.columns import has_mask, whole
from argpeak._types import Array


def with_one_mask(x: Array, where: Array, name: str = "x") -> dict[str, Any]:
    """Merges x's own mask with `where`, because the C++ module takes only one mask.

    It returns the arguments for that module, with x under the key `name`. If they include
    where_hides=True, the mask is inverted: it is true for the elements to leave out. A null in
    `where` counts as false, as in pandas' and Polars' filters.
    """
    x, where = whole(x), whole(where)
    if has_mask(where):
        where = where.filled(False)
    if not has_mask(x):
        return {name: x, "where": where}
    hidden = np.ma.getmaskarray(x)
    if where is not None:
        where = np.asarray(where)
        check_where(where, x.shape)
        hidden = hidden >= where
    return {name: np.asarray(x), "where": hidden, "where_hides": True}


def where_without_nans(x: Array, where: Array) -> Array:
    """Returns a `where` that also leaves out the NaNs of x. If x has none, `where` is unchanged."""
    if "float" not in str(x.dtype):
        return where
    x = whole(x)
    elements = x.data if has_mask(x) else x
    is_number = elements == elements
    if is_number.all():
        return where
    if where is None:
        return is_number
    where = np.asarray(np.ma.filled(whole(where), False))
    check_where(where, x.shape)
    return np.asarray(is_number) & where


def check_where(where: Array, shape: tuple[int, ...]) -> None:
    """Checks that `where` holds bools and broadcasts to `shape`.

    The C++ module checks the same, but too late for a mask that Python first slices or combines.
    """
    if where.dtype != bool:
        raise TypeError(f"where has dtype {where.dtype}, but must be bool")
    # Dask gives NaN for a length that it does not know. Such a length passes here, and is checked
    # when each chunk is computed.
    fits = [
        own in (1, length) or math.isnan(own + length)
        for own, length in zip(where.shape[::-1], shape[::-1], strict=False)
    ]
    if where.ndim > len(shape) or not all(fits):
        raise ValueError(
            f"where has shape {where.shape}, which does not broadcast to that of x, {shape}"
        )


def part_of(where: Array, tile: tuple[slice, ...]) -> Array:
    """Returns the part of `where` that applies to x[tile]. Axes of length 1 still broadcast."""
    if where is None:
        return None
    cuts = zip(where.shape, tile[len(tile) - where.ndim :], strict=True)
    return where[(*(slice(None) if length == 1 else cut for length, cut in cuts), ...)]
