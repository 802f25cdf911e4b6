"""Chunks that each hold whole windows, on Dask's overlaps."""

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
    """Where the chunks of one axis end, in the input and in the results."""

    inputs: list[int]
    outputs: list[int]
    # What a chunk needs of those before and after it.
    halo: tuple[int, int]

    @staticmethod
    def near(
        chunks: Sequence[int], count: int, start_of: Callable[[int], int], halo: tuple[int, int]
    ) -> "Cuts":
        """At the first of `count` windows from each chunk on, so that none is under the halo."""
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
        return Cuts.near(chunks, sum(chunks), int, (before, after))

    @property
    def output_chunks(self) -> tuple[int, ...]:
        return _lengths(self.outputs)

    def part(self, shifted: int) -> tuple[int, range]:
        """From where a chunk starts among the overlapped ones: its start in x, and its outputs."""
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
    """Boxes of function(chunk, *masks, corner, outputs), with the outputs along each cut axis."""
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
