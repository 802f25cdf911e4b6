"""One reduction, computed piece by piece. The cuts and the order of merging change no bit."""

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
    """One order's winners so far, with the reduced axes kept. Indices are the whole array's."""

    values: Array
    indices: Array | None
    # Under a mask and without indices: where the values stand for any element.
    competed: Array | None = None


@dataclass(frozen=True)
class PiecewiseReduction:
    """A reduction of an array of this shape. A partial result has a Partial for each order."""

    shape: tuple[int, ...]
    axes: tuple[int, ...]
    returns: str
    options: Request
    # As x's declared type gives them.
    result_dtypes: tuple[np.dtype[Any], ...]
    # The results' length along each reduced axis.
    result_length: int

    @staticmethod
    def plan(request: Request) -> "PiecewiseReduction":
        """Refuses what the request on all of x would refuse, without reading x."""
        x, axis, over = request["x"], request["axis"], request.get("over")
        REDUCE.run(stand_in(request, [1] * x.ndim) | {"over": None if over is None else Running()})
        listed: Any = range(x.ndim) if axis is None else np.atleast_1d(np.asarray(axis))
        axes = tuple(sorted(int(one) % x.ndim for one in listed))
        # With one more axis, of length 0, the sizes are checked and nothing is computed.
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
        """The winners of a piece, or of its own sets. Its first element has these coordinates."""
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
        """New results of this shape that could hold these, and in which nothing has competed."""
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
        """The winners of pieces that differ only along the reduced axes, given in their order."""
        if len(partials) == 1:
            return partials[0]
        return [
            self._merge([one[side] for one in partials], order)
            for side, order in enumerate(self._orders)
        ]

    def result(self, partial: list[Partial], which: int) -> Array:
        """One of the call's results, with the reduced axes kept."""
        side = partial[which if self._is_both else 0]
        return self.finished(side.values if self.holds_values(which) else side.indices, which)

    def holds_values(self, which: int) -> bool:
        return which < RESULTS[self.returns].value_count

    def finished(self, result: Array, which: int) -> Array:
        """Values keep the type that they turned out to have."""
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
        """Indices within the piece as indices within the whole."""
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
        # A magnitude is its own magnitude, so the kernels merge their own results.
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
        if len(self.axes) > 1:  # A later piece can hold an earlier index.
            ascending = np.argsort(places, 0)
            stacked = np.take_along_axis(stacked, ascending, 0)
            places = np.take_along_axis(places, ascending, 0)
        # Where nothing won, the winner is -1 and so is every piece's index, the last one's too.
        own = {"x": stacked, "where": places >= 0, "axis": 0}
        best, winner = self._on_host(own, order, "values_and_indices")
        if len(places) == 2:  # Several times as fast.
            return Partial(best[0], np.where(winner[0] == 0, *places))
        return Partial(best[0], np.take_along_axis(places, winner, 0)[0])
