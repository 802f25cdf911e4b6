"""Computes medians and quantiles of a Dask array x.

A "set" is the elements that give one quantile, such as one row, or one group of the option `over`.
Quantiles of parts of a set cannot be merged, so x is rechunked until each chunk holds whole sets.
Its chunks are joined along the reduced axes, and narrowed along the other, "kept" axes so that they
still fit in memory.
"""

import math
from functools import partial

import dask
import numpy as np
from dask.utils import format_bytes, parse_bytes

from argpeak._calls.operation import Request
from argpeak._chunked.pieces import as_index_dtype
from argpeak._chunked.quantile import PiecewiseQuantile
from argpeak._dask.overlap import Cuts, map_overlapped
from argpeak._dask.passes import in_passes, split
from argpeak._dask.tree import Box, rechunked
from argpeak._sets import Blocks, Labels, Offsets, Over
from argpeak._types import Array

# The limit on the size of a joined chunk, in multiples of Dask's setting array.chunk-size. By
# default that is 16 * 128 MiB = 2 GiB. Joining copies the data, so twice as much is in use for a
# moment, which a laptop can still spare.
_MOST_CHUNKS_AT_ONCE = 16


def quantile(request: Request) -> list[Array]:
    x, where, over = request["x"], request["where"], request["over"]
    job = PiecewiseQuantile.plan(request)
    cuts = {axis: _between_sets(x.chunks[axis], over, job.result_length) for axis in job.axes}
    x, where = _with_whole_sets(job, cuts, over, x, where)
    largest_index = math.prod(x.shape[axis] for axis in job.axes) - 1
    boxes = map_overlapped(partial(_of_chunk, job, over, largest_index), cuts, x, where)

    chunks: list[tuple[int, ...]] = [(length,) for length in job.q_shape]
    chunks += [cuts[i].output_chunks if i in cuts else own for i, own in enumerate(x.chunks)]
    wanted = (..., *(0 if axis in job.dropped_axes else slice(None) for axis in range(x.ndim)))
    return [
        boxes.map_blocks(
            partial(_result_in, which),
            chunks=chunks,
            new_axis=[0] if job.q_shape else None,
            meta=np.empty([0] * len(chunks), dtype),
        )[wanted]
        for which, dtype in enumerate(job.result_dtypes)
    ]


def _between_sets(chunks: tuple[int, ...], over: Over, set_count: int) -> Cuts:
    """Chooses where a reduced axis is cut into chunks, so that no set is split.

    Blocks and Offsets make consecutive groups, and can be cut between them. Otherwise the axis
    becomes one chunk.
    """
    if isinstance(over, Blocks):
        return Cuts.near(chunks, set_count, int(over.n).__mul__, (0, 0))
    if isinstance(over, Offsets):
        return Cuts.near(chunks, set_count, over.bounds.item, (0, 0))
    return Cuts([0, sum(chunks)], [0, set_count], (0, 0))


def _with_whole_sets(
    job: PiecewiseQuantile, cuts: dict[int, Cuts], over: Over, x: Array, where: Array
) -> tuple[Array, Array]:
    """Joins x's chunks along the reduced axes, and makes them narrower along the others."""
    joined = {axis: tuple(np.diff(own.inputs).tolist()) for axis, own in cuts.items()}
    kept = [axis for axis in range(x.ndim) if axis not in cuts and not np.isnan(x.shape[axis])]
    # These are the bytes of a joined chunk that is one element wide along every other axis.
    line_bytes = x.dtype.itemsize * math.prod(map(max, joined.values()))
    present_bytes = x.dtype.itemsize * math.prod(x.chunksize[axis] for axis in (*cuts, *kept))
    usual_bytes = parse_bytes(dask.config.get("array.chunk-size"))
    most_bytes = max(_MOST_CHUNKS_AT_ONCE * usual_bytes, present_bytes)
    if line_bytes > most_bytes and 0 not in x.shape:
        raise _too_large(job.axes, over, line_bytes, most_bytes)

    joined_bytes = line_bytes * math.prod(x.chunksize[axis] for axis in kept)
    # A distributed cluster spills chunks to disk when memory runs short, but the local schedulers
    # cannot. For those, in_passes() computes x several times and keeps only a strip of it each
    # time.
    if joined_bytes > most_bytes and dask.config.get("scheduler", None) != "dask.distributed":
        widest = max(kept, key=lambda axis: x.chunksize[axis])
        passes = min(math.ceil(joined_bytes / most_bytes), x.chunksize[widest])
        if where is not None and where.shape == x.shape:
            where = in_passes(where.rechunk(x.chunks), widest, passes)
        x = in_passes(x, widest, passes)

    # Many q, or many small groups, can make the results larger than the input.
    result_count = math.prod(job.q_shape) * math.prod(max(c.output_chunks) for c in cuts.values())
    result_bytes = result_count * sum(dtype.itemsize for dtype in job.result_dtypes)
    most_lines = max(usual_bytes, present_bytes) // max(line_bytes, result_bytes, 1)
    return rechunked(x, joined | _narrowed(x, kept, max(most_lines, 1))), where


def _too_large(axes: tuple[int, ...], over: Over, needed: int, allowed: int) -> ValueError:
    what = "a whole line, as Labels may lie anywhere" if isinstance(over, Labels) else "a whole set"
    return ValueError(
        f"x is lazy, and an exact quantile needs {what} in one chunk. Along the axes {axes} that "
        f"takes {format_bytes(needed)}, but the limit is {format_bytes(allowed)}. Reduce fewer "
        "axes or, if there is enough memory, raise Dask's setting array.chunk-size to "
        f"{format_bytes(2 * needed // _MOST_CHUNKS_AT_ONCE)}"
    )


def _narrowed(x: Array, kept: list[int], most_lines: int) -> dict[int, tuple[int, ...]]:
    """Returns new chunk lengths for the kept axes, whose product in any chunk is at most
    `most_lines`.

    The first axes are split before the later ones, so that the contiguous rows stay long.
    """
    narrowed = {}
    for place, axis in enumerate(kept):
        inner_lines = math.prod(x.chunksize[inner] for inner in kept[place + 1 :])
        width = max(most_lines // max(inner_lines, 1), 1)
        parts = [split(length, math.ceil(length / width)) for length in x.chunks[axis]]
        narrowed[axis] = tuple(length for own in parts for length in own) or (0,)
    return narrowed


def _of_chunk(
    job: PiecewiseQuantile,
    over: Over,
    largest_index: int,
    chunk: Array,
    where: Array,
    corner: list[int],
    sets: dict[int, range],
) -> list[Array]:
    start = 0 if over is None else corner[job.axes[0]]
    if isinstance(over, Offsets):
        own = sets[job.axes[0]]
        over = Offsets(over.bounds[own.start : own.stop + 1].astype(np.int64) - start)
    values, *indices = map(np.asarray, job.run(chunk, where, over))
    moved = [np.where(one < 0, -1, one + start) for one in indices]
    return [values, *(as_index_dtype(one, job.result_dtypes[1], largest_index) for one in moved)]


def _result_in(which: int, box: Box) -> Array:
    return box.contents[which]
