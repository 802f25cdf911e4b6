"""Computes topk on one piece of the input x at a time, where x is cut along the searched axis.

plan() checks the call, partial() finds the k best of one piece, merge() keeps the k best of several
partial results, and result() gives the final arrays. These are bit for bit the same however x is
cut. The index -1 marks padding, where fewer than k elements were available.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from argpeak._calls.operation import TOPK, Request
from argpeak._chunked.pieces import (
    arrays_of,
    as_index_dtype,
    joined,
    known_lengths,
    options_of,
    stand_in,
)
from argpeak._types import Array, ValuesAndIndices


def _are_all_filled(indices: Array) -> bool:
    return bool(indices.min(initial=0) >= 0)


def _taken_along(array: Array, at: Array, axis: int) -> Array:
    """Does what np.take_along_axis does, in less than half the time, by using flat indices."""
    inner = math.prod(array.shape[axis + 1 :])
    outer = math.prod(array.shape[:axis])
    flat = np.multiply(at.reshape(outer, at.shape[axis], inner), inner, dtype=np.intp)
    flat += np.arange(outer)[:, None, None] * (array.shape[axis] * inner) + np.arange(inner)
    return array.take(flat).reshape(at.shape)


@dataclass(frozen=True)
class PiecewiseTopK:
    """The plan for one topk call.

    A partial result holds up to k values along the axis, best first, with indices that refer to the
    whole of x.
    """

    k: int
    axis: int
    length: int
    options: Request
    result_dtypes: tuple[np.dtype[Any], ...]

    @staticmethod
    def plan(request: Request) -> "PiecewiseTopK":
        """Checks the arguments and works out the results' types, without reading x."""
        x = request["x"]
        TOPK.run(stand_in(request, [1] * x.ndim) | {"k": 0})
        axis = int(request["axis"]) % x.ndim
        # Run on a stand-in for x that has an extra axis of length 0. That checks k against the real
        # length and gives the results' types, but has no element to compute.
        empty = stand_in(request, [*known_lengths(x, [axis]), 0]) | {"axis": axis}
        dtypes = tuple(result.dtype for result in TOPK.run(empty))
        options = options_of(request) | {"axis": axis}
        options["index_dtype"] = np.dtype(np.int32 if x.shape[axis] < 2**30 else np.int64)
        return PiecewiseTopK(int(request["k"]), axis, x.shape[axis], options, dtypes)

    @property
    def axes(self) -> tuple[int, ...]:
        return (self.axis,)

    @property
    def result_length(self) -> int:
        return self.k

    def partial(self, piece: Array, where: Array, corner: Sequence[int]) -> ValuesAndIndices:
        values, indices = self._run(arrays_of(piece, where))
        start = corner[self.axis]
        np.add(indices, start, out=indices, where=_are_all_filled(indices) or indices >= 0)
        return ValuesAndIndices(values, indices)

    def merge(self, partials: Sequence[ValuesAndIndices]) -> ValuesAndIndices:
        """Merges the partial results of adjacent pieces, listed in the order they have in x."""
        # For ties="last", reverse the pieces. Among equal values the preferred one then always
        # comes first, so the search below can use ties="first". Searching the results again is
        # right for absmax and absmin too, since taking an absolute value twice changes nothing.
        preferred = partials if self.options["ties"] == "first" else partials[::-1]
        values, places = (joined(part, self.axis) for part in zip(*preferred, strict=True))
        where = None if _are_all_filled(places) else places >= 0
        best, at = self._run({"x": values, "where": where, "ties": "first", "device": None})
        found = _taken_along(places, at, self.axis)
        return ValuesAndIndices(best, found if where is None else np.where(at < 0, -1, found))

    def result(self, partial: ValuesAndIndices, which: int) -> Array:
        if which == 0:
            return partial.values
        return as_index_dtype(partial.indices, self.result_dtypes[1], self.length - 1)

    def _run(self, own: Request) -> tuple[Array, ...]:
        return TOPK.run(self.options | own | {"k": min(self.k, own["x"].shape[self.axis])})
