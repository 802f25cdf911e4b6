"""Computes a reduction, such as max or argmin, on one piece of the input x at a time.

plan() checks the call, partial() reduces one piece, merge() combines such partial results, and
result() gives the final arrays. These are bit for bit the same however x is cut into pieces.

An "order" says what is best: "max", "min", "absmax" or "absmin". A "winner" is the best element of
a row or group, and an element "competes" unless a mask leaves it out. The index -1 means that there
is no winner. The option `over` cuts the reduced axis into groups or windows, each with a result.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from argpeak._arrays.columns import common_dtype
from argpeak._calls.masks import with_one_mask
from argpeak._calls.operation import REDUCE, RESULTS, Request
from argpeak._chunked.pieces import (
    arrays_of,
    as_index_dtype,
    joined,
    known_lengths,
    options_of,
    stand_in,
)
from argpeak._sets import Over, Running
from argpeak._types import Array


class Partial(NamedTuple):
    """The winners among the pieces seen so far, for one order.

    The arrays keep the reduced axes, and the indices refer to the whole of x, not to a piece.
    """

    values: Array
    indices: Array | None
    # True where at least one element competed, so that the value is real and not a placeholder. It
    # is None if the indices already show that, or if neither a mask nor `over` is in use.
    competed: Array | None = None


@dataclass(frozen=True)
class PiecewiseReduction:
    """The plan for one reduction of an array of the shape `shape`.

    A partial result is a list with a Partial for each order: two for minmax and argminmax, and
    otherwise one.
    """

    shape: tuple[int, ...]
    axes: tuple[int, ...]
    returns: str
    options: Request
    # The results' types, predicted from x.dtype. The chunks of a Dask array may have another type.
    result_dtypes: tuple[np.dtype[Any], ...]
    # The results' length along each reduced axis: 1, or with `over` the number of groups or
    # windows.
    result_length: int

    @staticmethod
    def plan(request: Request) -> "PiecewiseReduction":
        """Checks the arguments and works out the results' shapes and types, without reading x."""
        x, axis, over = request["x"], request["axis"], request.get("over")
        REDUCE.run(stand_in(request, [1] * x.ndim) | {"over": None if over is None else Running()})
        listed: Any = range(x.ndim) if axis is None else np.atleast_1d(np.asarray(axis))
        axes = tuple(sorted(int(one) % x.ndim for one in listed))
        # Run on a stand-in for x with no elements, by adding an axis of length 0 unless x has one.
        # That checks the reduced axes' real lengths and gives the results' types, but computes
        # nothing.
        shape = known_lengths(x, axes)
        if 0 not in shape:
            shape = [n if i in axes else 1 for i, n in enumerate(shape)] + [0]
        results = REDUCE.run(stand_in(request, shape) | {"axis": axes, "keepdims": True})
        options = options_of(request) | {"axis": axes, "keepdims": True, "return_indices": False}
        dtypes = tuple(result.dtype for result in results)
        length = results[0].shape[axes[0]] if axes else 1
        return PiecewiseReduction(
            x.shape, axes, REDUCE.returns_of(request), options, dtypes, length
        )

    def result_shape(self, keepdims: object) -> list[int]:
        with_ones = [1 if axis in self.axes else n for axis, n in enumerate(self.shape)]
        return [n for axis, n in enumerate(with_ones) if keepdims or axis not in self.axes]

    def partial(
        self, piece: Array, where: Array, corner: Sequence[int], over: Over = None
    ) -> list[Partial]:
        """Reduces one piece to a partial result.

        `corner` has the coordinates in x of the piece's first element. `over`, if given, describes
        the groups or windows in the piece's own positions.
        """
        own = with_one_mask(**arrays_of(piece, where)) | {"over": over}
        x = own["x"]
        if self.returns in ("values", "both_values"):
            found = self.run(own)
            competed = self._competed(own, found[0].shape)
            return [Partial(values, None, competed) for values in found]
        if self._is_both and over is None and own["where"] is None:
            winners: list[Any] = [(self._elements_at(x, at), at) for at in self.run(own)]
        else:
            winners = [
                self.run(own, order=one, returns="values_and_indices") for one in self._orders
            ]
        return [Partial(values, self._moved(at, x, corner)) for values, at in winners]

    def blank(self, partials: Sequence[list[Partial]], shape: Sequence[int]) -> list[Partial]:
        """Makes a partial result of the given shape in which no element has competed yet.

        Its type can hold the values of all of `partials`, so they can be copied into it.
        """
        blanks = []
        for side, order in enumerate(self._orders):
            dtype = common_dtype("x", [one[side].values for one in partials])
            nothing = {"x": np.zeros((), dtype), "where": np.array(False), "axis": ()}
            empty = np.full(shape, *self._on_host(nothing, order, "values"))
            if partials[0][side].indices is None:
                blanks.append(Partial(empty, None, np.zeros(shape, bool)))
            else:
                blanks.append(Partial(empty, np.full(shape, -1)))
        return blanks

    def merge(self, partials: Sequence[list[Partial]]) -> list[Partial]:
        """Merges partial results into one.

        Their pieces must cover the same part of the axes that are not reduced, and be listed in the
        order in which they lie in x, so that ties are broken correctly.
        """
        if len(partials) == 1:
            return partials[0]
        return [
            self._merge([one[side] for one in partials], order)
            for side, order in enumerate(self._orders)
        ]

    def result(self, partial: list[Partial], which: int) -> Array:
        """Returns the call's result number `which` from the fully merged partial result.

        For (values, indices), 0 gives the values and 1 the indices. The reduced axes are kept.
        """
        side = partial[which if self._is_both else 0]
        return self.finished(side.values if self.holds_values(which) else side.indices, which)

    def holds_values(self, which: int) -> bool:
        return which < RESULTS[self.returns].value_count

    def finished(self, result: Array, which: int) -> Array:
        """Gives result number `which` its final type.

        Indices are converted to the type that the user chose. Values keep the type that the pieces
        had, even if x declared another.
        """
        if self.holds_values(which):
            return np.asarray(result)
        largest = math.prod(self.shape[axis] for axis in self.axes) - 1
        return as_index_dtype(np.asarray(result), self.result_dtypes[which], largest)

    def run(self, arrays: Request, **changes: object) -> tuple[Array, ...]:
        return REDUCE.run(self.options | {"returns": self.returns} | arrays | changes)

    def _on_host(self, arrays: Request, order: str, returns: str) -> tuple[Array, ...]:
        return self.run(arrays, order=order, returns=returns, device=None)

    @property
    def _is_both(self) -> bool:
        return self.returns in ("both_values", "both_indices")

    @property
    def _orders(self) -> list[str]:
        return ["min", "max"] if self._is_both else [self.options["order"]]

    def _competed(self, own: Request, shape: Sequence[int]) -> Array | None:
        if own["where"] is None and own["over"] is None:
            return None
        where = np.array(True) if own["where"] is None else own["where"]
        reduced = [n if axis in self.axes else 1 for axis, n in enumerate(own["x"].shape)]
        spread = np.broadcast_to(where, np.broadcast_shapes(where.shape, reduced))
        mask = {"x": spread, "over": own["over"]}
        if own.get("where_hides"):
            return np.broadcast_to(~self._on_host(mask, "min", "values")[0], shape)
        return np.broadcast_to(self._on_host(mask, "max", "values")[0], shape)

    def _elements_at(self, piece: Array, indices: Array) -> Array:
        coordinates = list(np.indices(indices.shape, sparse=True))
        rest = np.maximum(indices, 0)
        for axis in reversed(self.axes):
            rest, coordinates[axis] = np.divmod(rest, piece.shape[axis])
        return piece[(*coordinates, ...)]

    def _moved(self, indices: Array, piece: Array, corner: Sequence[int]) -> Array:
        """Converts flat indices within the piece to flat indices within x.

        Both count through the reduced axes only. The index -1 stays -1.
        """
        if all(piece.shape[axis] == self.shape[axis] for axis in self.axes):
            return indices
        rest = indices
        moved, step = 0, 1
        for axis in reversed(self.axes):
            coordinate = rest
            if axis != self.axes[0]:
                rest, coordinate = np.divmod(rest, piece.shape[axis])
            moved += (coordinate + corner[axis]) * step
            step *= self.shape[axis]
        return np.where(indices < 0, -1, moved)

    def _merge(self, partials: list[Partial], order: str) -> Partial:
        # To merge, stack the partial results and reduce them again with the same order. That is
        # right for absmax and absmin too: their values are absolute values, which abs() does not
        # change.
        values, indices, competed = zip(*partials, strict=True)
        stacked = joined([one[None] for one in values], 0)
        if indices[0] is None:
            where = None
            if any(one is not None for one in competed):
                everywhere = np.ones(stacked.shape[1:], bool)
                where = np.stack([everywhere if one is None else one for one in competed])
            (best,) = self._on_host({"x": stacked, "where": where, "axis": 0}, order, "values")
            return Partial(best[0], None, None if where is None else where.any(0))
        places = np.stack(indices)
        # With several reduced axes, a later piece can hold a lower flat index. Sort the candidates
        # by index, so that ties="first" or "last" still picks the right one.
        if len(self.axes) > 1:
            ascending = np.argsort(places, 0)
            stacked = np.take_along_axis(stacked, ascending, 0)
            places = np.take_along_axis(places, ascending, 0)
        # `winner` says which piece won, and is -1 where none had a winner. That needs no special
        # case: -1 selects the last piece, whose index there is -1 too.
        own = {"x": stacked, "where": places >= 0, "axis": 0}
        best, winner = self._on_host(own, order, "values_and_indices")
        # For two pieces, np.where is several times as fast as np.take_along_axis.
        if len(places) == 2:
            return Partial(best[0], np.where(winner[0] == 0, *places))
        return Partial(best[0], np.take_along_axis(places, winner, 0)[0])
