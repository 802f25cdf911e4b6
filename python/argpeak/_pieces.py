"""One reduction, computed piece by piece. The cuts and the order of merging change no bit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from argpeak import _native
from argpeak._call import Arguments, call
from argpeak._convert import as_ndarray
from argpeak._mesa import prepared_name
from argpeak._native import Order, Returns
from argpeak._types import Array, Nan, Ties


class Partial(NamedTuple):
    """One order's winners so far, with the reduced axes kept. Indices are the whole array's."""

    values: Array
    indices: Array | None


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

    @staticmethod
    def plan(x: Array, request: Arguments) -> "Piecewise":
        """Refuses what the request on all of x would refuse, without reading x."""

        def probe(shape: list[int], over: object) -> tuple[Array, ...]:
            here = {"x": np.zeros(shape, x.dtype), "axis": over, "device": None}
            found = call(_native.reduce, request | here)
            return found if isinstance(found, tuple) else (found,)

        axis, device = request["axis"], request["device"]
        probe([1] * x.ndim, axis)
        listed: Any = range(x.ndim) if axis is None else np.atleast_1d(np.asarray(axis))
        axes = tuple(sorted(int(one) % x.ndim for one in listed))
        if any(np.isnan(x.shape[one]) for one in axes):
            raise ValueError(
                f"x has shape {x.shape}, but the reduced axes' lengths must be known. "
                "Call x.compute_chunk_sizes() first"
            )
        # With one more axis, of length 0, the sizes are checked and nothing is computed.
        shape = [1 if np.isnan(length) else length for length in x.shape]
        if 0 not in shape:
            shape = [n if i in axes else 1 for i, n in enumerate(shape)] + [0]
        results = probe(shape, axes)
        name = None if device is None else str(device)
        dtypes = tuple(result.dtype for result in results)
        rules = {field: request[field] for field in ("order", "returns", "nan", "ties")}
        return Piecewise(x.shape, axes, **rules, device=name, result_dtypes=dtypes)

    def partial(self, piece: Array, corner: Sequence[int]) -> list[Partial]:
        """The winners of a piece, whose first element has these coordinates."""
        x = as_ndarray("x", piece)
        if self.returns == Returns.both_values:
            both = self._run(x, self.axes, self.order, self.returns, self.device)
            return [Partial(values, None) for values in both]
        found = [self._best(x, self.axes, order, self.device) for order in self._orders]
        return [
            one if one.indices is None else one._replace(indices=self._moved(one, x, corner))
            for one in found
        ]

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
            values, indices = partial[which]
            chosen = values if indices is None else indices
        return np.asarray(chosen).astype(self.result_dtypes[which], copy=False)

    @property
    def _orders(self) -> list[Order]:
        is_both = self.returns in (Returns.both_values, Returns.both_indices)
        return [Order.min, Order.max] if is_both else [self.order]

    def _run(self, x: Array, axes: object, order: Order, returns: Returns, device: object) -> Any:
        name = None if device is None else prepared_name(device)
        own = {"x": x, "axis": axes, "order": order, "returns": returns, "device": name}
        return _native.reduce(own | {"nan": self.nan, "ties": self.ties, "keepdims": True})

    def _best(self, x: Array, axes: object, order: Order, device: object) -> Partial:
        if self.returns in (Returns.values, Returns.both_values):
            return Partial(self._run(x, axes, order, Returns.values, device), None)
        return Partial(*self._run(x, axes, order, Returns.values_and_indices, device))

    def _moved(self, found: Partial, piece: Array, corner: Sequence[int]) -> Array:
        """Indices within the piece as indices within the whole."""
        indices: Any = found.indices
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
        values, indices = zip(*partials, strict=True)
        stacked = np.stack(values)
        if indices[0] is None:
            return Partial(self._best(stacked, 0, order, None).values[0], None)
        places = np.stack(indices)
        if len(self.axes) > 1:  # A later piece can hold an earlier index.
            ascending = np.argsort(places, 0)
            stacked = np.take_along_axis(stacked, ascending, 0)
            places = np.take_along_axis(places, ascending, 0)
        # Where nothing won, the winner is -1 and so is every piece's index, the last one's too.
        best, winner = self._best(stacked, 0, order, None)
        return Partial(best[0], np.take_along_axis(places, np.asarray(winner), 0)[0])
