"""What the piecewise jobs share: checks that read no element, and pieces as they turn out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from argpeak._arrays import elements_of
from argpeak._arrays.columns import common_dtype, has_mask
from argpeak._calls.masks import check_where
from argpeak._calls.operation import Request
from argpeak._types import Array


def stand_in(request: Request, shape: Sequence[int]) -> Request:
    """The request on zeros of this shape, with a mask if it has one, to learn what it refuses."""
    x, where = request["x"], request.get("where")
    zeros = np.broadcast_to(np.zeros((), x.dtype.newbyteorder("=")), shape)
    own = request | {"x": zeros, "device": None}
    if where is not None:
        check_where(where, x.shape)
    if "where" in request and (where is not None or has_mask(getattr(x, "_meta", x))):
        own["where"] = np.array(True)
    return own


def options_of(request: Request) -> Request:
    """What every piece gets: all but the arrays, and the type that only the results take."""
    left_out = ("x", "where", "over", "out", "index_dtype")
    return {name: value for name, value in request.items() if name not in left_out}


def arrays_of(piece: Array, where: Array) -> Request:
    return {"x": elements_of("x", piece), "where": elements_of("where", where)}


def known_lengths(x: Array, axes: Sequence[int]) -> list[int]:
    """x's shape, with 1 for a length that Dask does not know, which must not be in these axes."""
    if any(np.isnan(x.shape[one]) for one in axes):
        raise ValueError(
            f"x has shape {x.shape}, but the reduced axes' lengths must be known. "
            "Call x.compute_chunk_sizes() first"
        )
    return [1 if np.isnan(length) else length for length in x.shape]


def joined(values: Sequence[Array], axis: int) -> Array:
    """Lazy pieces may differ in type, from each other and from the one that was declared."""
    return np.concatenate(values, axis, dtype=common_dtype("x", values))


def as_index_dtype(indices: Array, dtype: np.dtype[Any], largest: int) -> Array:
    """A piece may turn out to have NaNs or a mask that the checks could not foresee."""
    if dtype.kind == "u" and largest >= np.iinfo(dtype).max and indices.min(initial=0) < 0:
        raise ValueError(f"index_dtype is {dtype}, which cannot tell -1 from {largest}; widen it")
    return indices.astype(dtype, copy=False)
