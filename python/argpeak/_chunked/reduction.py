"""One reduction, computed piece by piece. The cuts and the order of merging change no bit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from argpeak import _native
from argpeak._call import Arguments
from argpeak._contest import check_where, compete, read_contestants, with_one_mask
from argpeak._convert import has_mask
from argpeak._native import Order, Returns
from argpeak._sets import Over, Running, native_form
from argpeak._types import Array, Nan, Ties


class Partial(NamedTuple):
    """One order's winners so far, with the reduced axes kept. Indices are the whole array's."""

    values: Array
    indices: Array | None
    # Under a mask and without indices: where the values stand for any element.
    competed: Array | None = None


def stand_in(x: Array, shape: Sequence[int], request: Arguments) -> Arguments:
    """The request on zeros of this shape, with a mask if it has one, to learn what it refuses."""
    where = request.get("where")
    if where is not None:
        check_where(where, x.shape)
    is_masked = where is not None or has_mask(getattr(x, "_meta", x))
    zeros = np.broadcast_to(np.zeros((), x.dtype.newbyteorder("=")), shape)
    return request | {"x": zeros, "where": np.array(True) if is_masked else None, "device": None}


def known_lengths(x: Array, axes: Sequence[int]) -> list[int]:
    """x's shape, with 1 for a length that Dask does not know, which must not be in these axes."""
    if any(np.isnan(x.shape[one]) for one in axes):
        raise ValueError(
            f"x has shape {x.shape}, but the reduced axes' lengths must be known. "
            "Call x.compute_chunk_sizes() first"
        )
    return [1 if np.isnan(length) else length for length in x.shape]


@dataclass(frozen=True)
class Piecewise:
    """A reduction of an array of this shape. A partial result has a Partial for each order."""

    shape: tuple[int, ...]
    axes: tuple[int, ...]
    order: Order
    returns: Returns
    nan: Nan
    ties: Ties
    device: str | None
    result_dtypes: tuple[np.dtype[Any], ...]
    # The results' length along each reduced axis.
    result_length: int

    @staticmethod
    def plan(x: Array, request: Arguments) -> "Piecewise":
        """Refuses what the request on all of x would refuse, without reading x."""

        def probe(shape: list[int], own: Arguments) -> tuple[Array, ...]:
            found = compete(_native.reduce, stand_in(x, shape, request) | own)
            return found if isinstance(found, tuple) else (found,)

        axis, device = request["axis"], request["device"]
        probe([1] * x.ndim, {"over": request.get("over") and native_form(Running())})
        listed: Any = range(x.ndim) if axis is None else np.atleast_1d(np.asarray(axis))
        axes = tuple(sorted(int(one) % x.ndim for one in listed))
        # With one more axis, of length 0, the sizes are checked and nothing is computed.
        shape = known_lengths(x, axes)
        if 0 not in shape:
            shape = [n if i in axes else 1 for i, n in enumerate(shape)] + [0]
        results = probe(shape, {"axis": axes, "keepdims": True})
        name = None if device is None else str(device)
        dtypes = tuple(result.dtype for result in results)
        rules = {field: request[field] for field in ("order", "returns", "nan", "ties")}
        length = results[0].shape[axes[0]] if axes else 1
        return Piecewise(
            x.shape, axes, **rules, device=name, result_dtypes=dtypes, result_length=length
        )

    def result_shape(self, keepdims: object) -> list[int]:
        with_ones = [1 if axis in self.axes else n for axis, n in enumerate(self.shape)]
        return [n for axis, n in enumerate(with_ones) if keepdims or axis not in self.axes]

    def partial(
        self, piece: Array, where: Array, corner: Sequence[int], over: Over = None
    ) -> list[Partial]:
        """The winners of a piece, or of its own sets. Its first element has these coordinates."""
        own = {"x": piece, "where": where, "axis": self.axes, "device": self.device}
        read_contestants(own)
        own |= with_one_mask(own["x"], own["where"]) | {"over": native_form(over)}
        x = own["x"]
        if self.returns in (Returns.values, Returns.both_values):
            found = self.run(own, self.order, self.returns)
            sides = found if self._is_both else [found]
            competed = self._competed(own, sides[0].shape)
            return [Partial(values, None, competed) for values in sides]
        if self._is_both and over is None and own["where"] is None:
            indices = self.run(own, self.order, self.returns)
            winners = [(self._elements_at(x, at), at) for at in indices]
        else:
            winners = [self.run(own, order, Returns.values_and_indices) for order in self._orders]
        return [Partial(values, self._moved(at, x, corner)) for values, at in winners]

    def blank(self, like: list[Partial], shape: Sequence[int]) -> list[Partial]:
        """New results of this shape, in which nothing has competed."""
        blanks = []
        for (values, indices, _), order in zip(like, self._orders, strict=True):
            nothing = {"x": np.zeros((), values.dtype), "where": np.array(False), "axis": ()}
            empty = np.full(shape, self.run(nothing, order, Returns.values))
            if indices is None:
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
        if self.returns == Returns.values_and_indices:
            chosen = partial[0][which]
        else:
            values, indices, _ = partial[which]
            chosen = values if indices is None else indices
        return np.asarray(chosen).astype(self.result_dtypes[which], copy=False)

    @property
    def _is_both(self) -> bool:
        return self.returns in (Returns.both_values, Returns.both_indices)

    @property
    def _orders(self) -> list[Order]:
        return [Order.min, Order.max] if self._is_both else [self.order]

    def run(self, own: Arguments, order: Order, returns: Returns) -> Any:
        rules = {"order": order, "returns": returns, "nan": self.nan, "ties": self.ties}
        return compete(_native.reduce, own | rules | {"keepdims": True, "out": None})

    def _competed(self, own: Arguments, shape: Sequence[int]) -> Array | None:
        if own["where"] is None and own["over"] is None:
            return None
        where = np.array(True) if own["where"] is None else own["where"]
        reduced = [n if axis in self.axes else 1 for axis, n in enumerate(own["x"].shape)]
        spread = np.broadcast_to(where, np.broadcast_shapes(where.shape, reduced))
        mask = {"x": spread, "where": None, "axis": self.axes, "over": own["over"]}
        if own.get("where_hides"):
            return np.broadcast_to(~self.run(mask, Order.min, Returns.values), shape)
        return np.broadcast_to(self.run(mask, Order.max, Returns.values), shape)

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

    def _merge(self, partials: list[Partial], order: Order) -> Partial:
        # A magnitude is its own magnitude, so the kernels merge their own results.
        values, indices, competed = zip(*partials, strict=True)
        stacked = np.stack(values)
        if indices[0] is None:
            where = None
            if any(one is not None for one in competed):
                everywhere = np.ones(stacked.shape[1:], bool)
                where = np.stack([everywhere if one is None else one for one in competed])
            best = self.run({"x": stacked, "where": where, "axis": 0}, order, Returns.values)
            return Partial(best[0], None, None if where is None else where.any(0))
        places = np.stack(indices)
        if len(self.axes) > 1:  # A later piece can hold an earlier index.
            ascending = np.argsort(places, 0)
            stacked = np.take_along_axis(stacked, ascending, 0)
            places = np.take_along_axis(places, ascending, 0)
        # Where nothing won, the winner is -1 and so is every piece's index, the last one's too.
        own = {"x": stacked, "where": places >= 0, "axis": 0}
        best, winner = self.run(own, order, Returns.values_and_indices)
        if len(places) == 2:  # Several times as fast.
            return Partial(best[0], np.where(winner[0] == 0, *places))
        return Partial(best[0], np.take_along_axis(places, winner, 0)[0])
