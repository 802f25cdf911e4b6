"""Builds the Dask graphs that compute a partial result for each chunk and merge them in a tree.

A "job" supplies the steps: partial() handles one chunk, merge() combines partial results, and
result() extracts a final array. Partial results are not arrays, so they travel through the graph
wrapped in a Box. A chunk's `corner` has the coordinates of its first element in the input x.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.sizeof import sizeof

from argpeak import _native
from argpeak._types import Array


class Box:
    """Wraps any object so that it can be a chunk of a Dask array.

    Dask hands the chunks to a merge as nested lists. A partial result may be a list too, so the Box
    shows where Dask's nesting ends.
    """

    def __init__(self, contents: Any) -> None:
        self.contents = contents

    def __sizeof__(self) -> int:
        """Reports the contents' size, which Dask's workers use to decide what to spill to disk."""
        return int(sizeof(self.contents))


def in_a_tree(job: Any, x: Array, *beside: Array, fan_in: int | None = None) -> list[Array]:
    """Runs a job over all the chunks of x, and returns a lazy array for each of its results.

    The arrays share their tasks, so computing them together reads x once. `beside` holds further
    arrays, such as a mask, whose matching chunks are also passed to job.partial(). `fan_in` limits
    how many partial results one task merges.
    """
    is_empty = any(x.shape[axis] == 0 for axis in job.axes)
    tree = boxes_of(job.partial if is_empty else partial(_unless_empty, job), x, beside, job.axes)
    if job.axes:
        tree = merged(tree, job.merge, job.axes, fan_in)
    lengths: dict[int, tuple[int, ...]] = dict.fromkeys(job.axes, (job.result_length,))
    return unboxed(tree, job.result, job.result_dtypes, lengths)


def boxes_of(
    function: Callable[..., Any], x: Array, beside: Sequence[Array], axes: Sequence[int]
) -> Array:
    """Calls a function on each chunk of x, and returns a Dask array whose chunks are the boxed
    results.

    The call is function(chunk, *others, corner), where `others` are the matching chunks of the
    arrays in `beside`. Along `axes`, each Box is declared to have the length 1.
    """
    starts = tuple(tuple(np.cumsum((0, *lengths)).tolist()) for lengths in x.chunks)
    chunks = [(1,) * len(own) if axis in axes else own for axis, own in enumerate(x.chunks)]
    others = [chunked_like(x, other) for other in beside]
    task = partial(_of_chunk, function, starts)
    return da.map_blocks(task, x, *others, chunks=chunks, meta=_meta(x))


def merged(
    boxes: Array, merge: Callable[[list[Any]], Any], axes: Sequence[int], fan_in: int | None = None
) -> Array:
    return da.reduction(
        boxes,
        _unchanged,
        partial(_merge, merge),
        axis=tuple(axes),
        keepdims=True,
        dtype=boxes.dtype,
        split_every=fan_in,
        concatenate=False,
        meta=_meta(boxes),
        name="argpeak",
    )


def unboxed(
    boxes: Array,
    result: Callable[[Any, int], Array],
    dtypes: Sequence[np.dtype[Any]],
    lengths: dict[int, tuple[int, ...]],
) -> list[Array]:
    """Turns a Dask array of Boxes into ordinary Dask arrays, one for each of `dtypes`.

    A chunk of array number `which` is result(box.contents, which). `lengths` gives the chunk
    lengths along the axes where they differ from those of `boxes`.
    """
    chunks = [lengths.get(axis, own) for axis, own in enumerate(boxes.chunks)]
    return [
        boxes.map_blocks(
            partial(_opened, result, which),
            chunks=chunks,
            meta=_meta(boxes, dtype),
        )
        for which, dtype in enumerate(dtypes)
    ]


def chunked_like(x: Array, other: Array) -> Array:
    """Rechunks `other`, which broadcasts to x, so that its chunks line up with x's.

    An axis of length 1 keeps its single chunk, which all of x's chunks along that axis then share.
    """
    if other is None:
        return None
    wanted = {}
    for axis, (own, chunks) in enumerate(zip(other.chunks, x.chunks[-other.ndim :], strict=False)):
        if not np.isnan(sum(own + chunks)):
            wanted[axis] = (1,) if sum(own) == 1 else chunks
        elif own != (1,) and not (np.isnan(own + chunks).all() and len(own) == len(chunks)):
            raise ValueError(
                f"where has shape {other.shape} and x has {x.shape}, and their chunks of unknown "
                "length cannot be matched. Call compute_chunk_sizes() first"
            )
    return rechunked(other, wanted)


def rechunked(x: Array, chunks: dict[int, tuple[int, ...]]) -> Array:
    if 0 not in x.shape:
        return x.rechunk(chunks)
    # rechunk() has no effect on an array without elements, so make a new one with the wanted
    # chunks.
    wanted = tuple(chunks.get(axis, own) for axis, own in enumerate(x.chunks))
    return da.empty(x.shape, chunks=wanted, dtype=x.dtype)


def alone(function: Callable[..., Any], *arguments: Any) -> Box:
    """Calls a function with argpeak limited to the current thread, and returns its result in a Box.

    Dask already runs a task on each core. If each task started a thread for each core too, n cores
    would have to run n * n threads.
    """
    _native.work_alone(True)
    try:
        return Box(function(*arguments))
    finally:
        _native.work_alone(False)


def _meta(x: Array, dtype: Any = np.int8) -> Array:
    return np.empty([0] * x.ndim, dtype)


def _of_chunk(
    function: Callable[..., Any],
    starts: Sequence[Sequence[int]],
    *chunks: Array,
    block_id: Any = None,
) -> Box:
    corner = [along[block] for along, block in zip(starts, block_id, strict=True)]
    return alone(function, *chunks, corner)


def _unless_empty(job: Any, chunk: Array, *rest: Any) -> Any:
    return None if any(chunk.shape[axis] == 0 for axis in job.axes) else job.partial(chunk, *rest)


def _opened(result: Callable[[Any, int], Array], which: int, box: Box) -> Array:
    return result(box.contents, which)


def _unchanged(chunk: Any, **_: object) -> Any:
    return chunk


def _merge(
    merge: Callable[..., Any], nested: Any, computing_meta: bool = False, **_: object
) -> Any:
    if computing_meta:
        return nested
    partials = list(_flattened(nested))
    return alone(merge, partials) if partials else Box(None)


def _flattened(nested: Any) -> Iterator[Any]:
    if not isinstance(nested, Box):
        for inner in nested:
            yield from _flattened(inner)
    elif nested.contents is not None:
        yield nested.contents
