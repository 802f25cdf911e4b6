"""`where`, and the mask that x itself may carry."""

import math
from typing import Any

import numpy as np

from argpeak._arrays.columns import has_mask, whole
from argpeak._types import Array


def with_one_mask(x: Array, where: Array, name: str = "x") -> dict[str, Any]:
    """A missing element of `where` is false, as in pandas' and Polars' filters."""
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
    """`where`, made false at the NaNs of x too. It is returned as it is if x has no NaN."""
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
    """For a mask that is cut or combined before the native module sees it."""
    if where.dtype != bool:
        raise TypeError(f"where has dtype {where.dtype}, but must be bool")
    # Dask's unknown lengths are checked chunk by chunk.
    fits = [
        own in (1, length) or math.isnan(own + length)
        for own, length in zip(where.shape[::-1], shape[::-1], strict=False)
    ]
    if where.ndim > len(shape) or not all(fits):
        raise ValueError(
            f"where has shape {where.shape}, which does not broadcast to that of x, {shape}"
        )


def part_of(where: Array, tile: tuple[slice, ...]) -> Array:
    """The part of a mask that broadcasts to this tile of x."""
    if where is None:
        return None
    cuts = zip(where.shape, tile[len(tile) - where.ndim :], strict=True)
    return where[(*(slice(None) if length == 1 else cut for length, cut in cuts), ...)]
