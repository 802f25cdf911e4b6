"""Rechunks and overlaps a Dask array, so that every window lies wholly inside one chunk.

A window is the run of elements that gives one output, as in pooling or a rolling maximum. Each
chunk computes the windows that belong to it. To complete them, it may borrow a few elements from
its neighbours, which are called its halo.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import dask.array as da

from argpeak._dask.tree import boxes_of, chunked_like, rechunked
from argpeak._types import Array


@dataclass(frozen=True)
class Cuts:
    """Says where one axis is cut into chunks.

    Chunk i owns the elements from inputs[i] up to inputs[i + 1], and computes the outputs from
    outputs[i] up to outputs[i + 1].
    """

    inputs: list[int]
    outputs: list[int]
    # How many elements a chunk borrows from the chunk before it, and from the chunk after it.
    halo: tuple[int, int]

    @staticmethod
    def near(
        chunks: Sequence[int], count: int, start_of: Callable[[int], int], halo: tuple[int, int]
    ) -> "Cuts":
        """Chooses cuts at the starts of windows, close to the array's existing chunk boundaries.

        There are `count` windows, and window i starts at start_of(i). Each boundary moves forward
        to the next start of a window. A cut is dropped if it would leave a chunk shorter than the
        halo, which Dask cannot overlap.
        """
        length, least = sum(chunks), max(*halo, 1)
        inputs, outputs = [0], [0]
        for boundary in accumulate(chunks):
            first = bisect_left(range(count), boundary, key=start_of)
            if 0 < first < count and inputs[-1] + least <= start_of(first) <= length - least:
                inputs.append(start_of(first))
                outputs.append(first)
        return Cuts([*inputs, length], [*outputs, count], halo if len(inputs) > 1 else (0, 0))

    @staticmethod
    def around_each(chunks: Sequence[int], before: int, after: int) -> "Cuts":
        """Chooses cuts for an operation with one output at each position, whose window takes
        `before` elements before that position and `after` elements after it.
        """
        return Cuts.near(chunks, sum(chunks), int, (before, after))

    @property
    def output_chunks(self) -> tuple[int, ...]:
        return _lengths(self.outputs)

    def part(self, shifted: int) -> tuple[int, range]:
        """Returns a chunk's start in the original array, halo included, and the outputs that it
        computes.

        `shifted` is the chunk's start in the overlapped array, which is longer than the original
        because the halos repeat elements.
        """
        number = bisect_left(range(len(self.inputs)), shifted, key=self._shifted_start)
        start = self.inputs[number] - (self.halo[0] if number else 0)
        return start, range(*self.outputs[number : number + 2])

    def _shifted_start(self, number: int) -> int:
        return self.inputs[number] + max(number * sum(self.halo) - self.halo[0], 0)


def _lengths(ends: Sequence[int]) -> tuple[int, ...]:
    return tuple(end - start for start, end in pairwise(ends))


def map_overlapped(
    function: Callable[..., Any], cuts: dict[int, Cuts], x: Array, *masks: Array
) -> Array:
    """Cuts x as `cuts` says, adds the halos, and calls a function on each chunk.

    The call is function(chunk, *mask_chunks, corner, outputs). `corner` has the coordinates in x of
    the chunk's first element, and `outputs` maps each cut axis to the range of outputs to compute.
    Each chunk of the returned Dask array is a Box, a wrapper that holds what the function returned.
    """
    x = rechunked(x, {axis: _lengths(own.inputs) for axis, own in cuts.items()})
    beside = [chunked_like(x, mask) for mask in masks]
    return boxes_of(
        partial(_of_overlapped, function, cuts),
        _overlapped(x, x.ndim, cuts),
        [None if mask is None else _overlapped(mask, x.ndim, cuts) for mask in beside],
        list(cuts),
    )


def _overlapped(array: Array, rank: int, cuts: dict[int, Cuts]) -> Array:
    array = array[(None,) * (rank - array.ndim)]
    depth = {
        axis: own.halo for axis, own in cuts.items() if array.shape[axis] > 1 and any(own.halo)
    }
    return da.overlap.overlap(array, depth, "none", allow_rechunk=False) if depth else array


def _of_overlapped(function: Callable[..., Any], cuts: dict[int, Cuts], *arguments: Any) -> Any:
    *chunks, corner = arguments
    outputs = {}
    for axis, own in cuts.items():
        corner[axis], outputs[axis] = own.part(corner[axis])
    return function(*chunks, corner, outputs)
