"""Computes a quantile call on one piece of the input x at a time, for Dask arrays and large files.

A "set" is the elements that give one quantile, such as one row, or one group of the option `over`.
The quantiles of parts of a set cannot be merged, as maxima can, so each piece must hold whole sets.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from argpeak._calls.operation import QUANTILE, Request
from argpeak._chunked.pieces import arrays_of, known_lengths, options_of, stand_in
from argpeak._sets import Blocks, Over
from argpeak._types import Array


@dataclass(frozen=True)
class PiecewiseQuantile:
    # The axes that the sets lie along, in ascending order.
    axes: tuple[int, ...]
    # The axes of x that the caller's results lack.
    dropped_axes: tuple[int, ...]
    # The results' length along each of `axes`: the number of groups, or 1 without groups.
    result_length: int
    # The results' leading axis: (len(q),) for a sequence of q, and () for one number.
    q_shape: tuple[int, ...]
    result_dtypes: tuple[np.dtype[Any], ...]
    options: Request

    @staticmethod
    def plan(request: Request) -> "PiecewiseQuantile":
        """Checks the arguments and works out the results' shapes and types, without reading x."""
        x, axis, over = request["x"], request["axis"], request.get("over")
        # A call on one element checks the axes, the options and the device.
        one_element = stand_in(request, [1] * x.ndim) | {"device": request["device"]}
        QUANTILE.run(one_element | {"over": None if over is None else Blocks(1)})
        listed: Any = range(x.ndim) if axis is None else np.atleast_1d(np.asarray(axis))
        axes = tuple(sorted(int(one) % x.ndim for one in listed))

        # Run on a stand-in for x that has an extra axis of length 0. That checks the real lengths
        # and gives the results' shapes and types, but has no element to compute.
        shape = [*known_lengths(x, axes), 0]
        kept = {"axis": axes, "keepdims": True}
        empties = QUANTILE.run(stand_in(request, shape) | kept)
        q_shape = empties[0].shape[: -len(shape)]
        return PiecewiseQuantile(
            axes,
            dropped_axes=() if request["keepdims"] or over is not None else axes,
            result_length=empties[0].shape[len(q_shape) + axes[0]] if axes else 1,
            q_shape=q_shape,
            result_dtypes=tuple(empty.dtype for empty in empties),
            options=options_of(request) | kept | {"q": np.asarray(request["q"], float).tolist()},
        )

    def run(self, piece: Array, where: Array, over: Over) -> tuple[Array, ...]:
        """Computes the quantiles of one piece.

        The reduced axes stay in the results. Any indices are int64, and count from the start of the
        piece.
        """
        return QUANTILE.run(self.options | arrays_of(piece, where) | {"over": over})
