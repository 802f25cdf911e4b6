"""Helpers for operations that are computed on one piece of the input x at a time.

Some helpers check a call's arguments before any element of x is read. Others handle the computed
pieces: a Dask chunk may have another type than its array declares, or an unexpected mask. A request
is a dict of the call's arguments.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from argpeak._arrays import elements_of
from argpeak._arrays.columns import common_dtype, has_mask
from argpeak._calls.masks import check_where
from argpeak._calls.operation import Request
from argpeak._types import Array


def stand_in(request: Request, shape: Sequence[int]) -> Request:
    """Returns a copy of the request in which x is replaced by zeros of the given shape.

    Running that copy raises the errors that the real call would raise, without reading x. If the
    real call has a mask, the copy gets one too, because a mask affects which options are valid.
    """
    x, where = request["x"], request.get("where")
    zeros = np.broadcast_to(np.zeros((), x.dtype.newbyteorder("=")), shape)
    own = request | {"x": zeros, "device": None}
    if where is not None:
        check_where(where, x.shape)
    if "where" in request and (where is not None or has_mask(getattr(x, "_meta", x))):
        own["where"] = np.array(True)
    return own


def options_of(request: Request) -> Request:
    """Returns the options that are the same for every piece.

    The arrays and `over` are left out, since each piece has its own. So is index_dtype, which is
    applied only to the final results.
    """
    left_out = ("x", "where", "over", "out", "index_dtype")
    return {name: value for name, value in request.items() if name not in left_out}


def arrays_of(piece: Array, where: Array) -> Request:
    return {"x": elements_of("x", piece), "where": elements_of("where", where)}


def known_lengths(x: Array, axes: Sequence[int]) -> list[int]:
    """Returns x's shape, with 1 in place of each length that Dask does not know.

    It raises an error if the length of one of `axes` is unknown.
    """
    if any(np.isnan(x.shape[one]) for one in axes):
        raise ValueError(
            f"x has shape {x.shape}, but the reduced axes' lengths must be known. "
            "Call x.compute_chunk_sizes() first"
        )
    return [1 if np.isnan(length) else length for length in x.shape]


def joined(values: Sequence[Array], axis: int) -> Array:
    """Concatenates arrays in a type that holds all their values exactly.

    Dask chunks may differ in type, both from each other and from the type that their array
    declares.
    """
    return np.concatenate(values, axis, dtype=common_dtype("x", values))


def as_index_dtype(indices: Array, dtype: np.dtype[Any], largest: int) -> Array:
    """Converts indices, of which `largest` is the highest possible, to the type that the user
    chose.

    The index -1 means that no element was chosen. In uint8 it becomes 255, which is ambiguous if
    255 is also a valid index. The checks before the run can miss this, because a piece may have
    NaNs or a mask that its array did not declare.
    """
    if dtype.kind == "u" and largest >= np.iinfo(dtype).max and indices.min(initial=0) < 0:
        raise ValueError(f"index_dtype is {dtype}, which cannot tell -1 from {largest}; widen it")
    return indices.astype(dtype, copy=False)
