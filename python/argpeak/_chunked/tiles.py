"""Runs a reduction or a top-k over a large array, one tile at a time, to bound the memory in use.

A tile is a rectangular part of the input x, given as a tuple of slices. x is a memory-mapped file,
or data that must be copied before it can be read, such as a data frame column with nulls. The `job`
computes a partial result for each tile and merges them. A "kept" axis is one that is not reduced. A
"set" is the elements that are reduced together, such as one row.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence

from argpeak._arrays.columns import PIECE_BYTES
from argpeak._calls.masks import part_of
from argpeak._chunked.reduction import Partial, PiecewiseReduction
from argpeak._chunked.topk import PiecewiseTopK
from argpeak._types import Array, ValuesAndIndices

# A tile should consist of contiguous stretches ("runs") of at least this many bytes, because a disk
# is slow at reading shorter ones.
RUN_BYTES = 1 << 20
# The shortest run for a tile that must hold whole sets. Such a tile can shrink only along the kept
# axes, so it accepts runs as short as a memory page.
PAGE_BYTES = 1 << 12
# An estimate of the working memory for each result of a tile: 64-bit indices, and the copies made
# while merging.
RESULT_BYTES = 64


def reduce(
    x: Array,
    where: Array,
    job: PiecewiseReduction,
    out: Sequence[Array],
    tile_bytes: int,
    report: Callable[[float], None] = lambda _: None,
) -> None:
    """Reduces x into the arrays `out`, in which the reduced axes have length 1.

    After each tile, it calls `report` with the fraction of x that is done.
    """
    if x.size == 0:
        return
    cuts = _cuts(x.shape, _tile(x, job.axes, tile_bytes, RUN_BYTES))
    kept = [[slice(None)] if axis in job.axes else along for axis, along in enumerate(cuts)]
    done = 0
    for region in itertools.product(*kept):
        best: list[list[Partial]] = []
        pieces = [along if axis in job.axes else [region[axis]] for axis, along in enumerate(cuts)]
        for tile in itertools.product(*pieces):
            piece = x[(*tile, ...)]
            own = job.partial(piece, part_of(where, tile), [cut.start for cut in tile])
            best = [job.merge([*best, own])]
            done += piece.size
            report(done / x.size)
        for which, array in enumerate(out):
            array[region] = job.result(best[0], which)


def topk(x: Array, where: Array, job: PiecewiseTopK) -> ValuesAndIndices:
    length = x.shape[job.axis]
    # A tile has about PIECE_BYTES, but its length is at least 4 * k. Each merge handles 2 * k
    # candidates for each row, so with shorter tiles the merges would take most of the time.
    step = max(PIECE_BYTES * length // (x.size * x.dtype.itemsize), 4 * job.k, 1)
    best: list[ValuesAndIndices] = []
    for start in range(0, length, step):
        along = slice(start, start + step)
        tile = tuple(along if axis == job.axis else slice(None) for axis in range(x.ndim))
        best = [
            job.merge([*best, job.partial(x[(*tile, ...)], part_of(where, tile), [start] * x.ndim)])
        ]
    return ValuesAndIndices(job.result(best[0], 0), job.result(best[0], 1))


def whole_sets(x: Array, axes: Sequence[int], tile_bytes: int) -> Iterator[tuple[slice, ...]]:
    """Splits x into tiles that each span the full length of `axes`, and so hold whole sets."""
    cuts = _cuts(x.shape, _tile(x, axes, tile_bytes, PAGE_BYTES, may_cut_reduced=False))
    for axis in axes:
        cuts[axis] = [slice(None)]
    return itertools.product(*cuts)


def _cuts(shape: Sequence[int], tile: Sequence[int]) -> list[list[slice]]:
    return [
        [slice(start, start + step) for start in range(0, length, step)]
        for length, step in zip(shape, tile, strict=True)
    ]


def _tile(
    x: Array, reduced: Sequence[int], tile_bytes: int, run_bytes: int, may_cut_reduced: bool = True
) -> list[int]:
    """Chooses a tile's shape, by halving axes until it and its results each fit in tile_bytes.

    Kept axes are halved first, because tiles that differ along them need no merging, unless that
    would make the runs shorter than `run_bytes`. If `may_cut_reduced` is False, the tile may stay
    larger than tile_bytes.
    """
    tile = [max(length, 1) for length in x.shape]
    outermost_first = sorted(range(x.ndim), key=lambda axis: -x.strides[axis])
    while True:
        input_bytes = math.prod(tile) * x.dtype.itemsize
        result_bytes = RESULT_BYTES * math.prod(n for i, n in enumerate(tile) if i not in reduced)
        long = [axis for axis in outermost_first if tile[axis] > 1]
        if max(input_bytes, result_bytes) <= tile_bytes or not long:
            return tile
        kept = [
            axis
            for axis in long
            if axis not in reduced
            and (result_bytes > tile_bytes or tile[axis] // 2 * x.strides[axis] >= run_bytes)
        ]
        if not kept and not may_cut_reduced:
            return tile
        axis = (kept or long)[0]
        tile[axis] = (tile[axis] + 1) // 2
