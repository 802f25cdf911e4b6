"""Piecewise jobs as Dask's tree reduction."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.sizeof import sizeof

from argpeak import _native
from argpeak._types import Array


class Box:
    """A chunk that is no array. Dask nests a reduction's chunks in lists, and this ends them."""

    def __init__(self, contents: Any) -> None:
        self.contents = contents

    def __sizeof__(self) -> int:
        """Workers spill by it."""
        return int(sizeof(self.contents))


def in_a_tree(job: Any, x: Array, *beside: Array, fan_in: int | None = None) -> list[Array]:
    """The job's results, which share their tasks. Its partial() also gets the chunks beside x's."""
    is_empty = any(x.shape[axis] == 0 for axis in job.axes)
    tree = boxes_of(job.partial if is_empty else partial(_unless_empty, job), x, beside, job.axes)
    if job.axes:
        tree = merged(tree, job.merge, job.axes, fan_in)
    lengths: dict[int, tuple[int, ...]] = dict.fromkeys(job.axes, (job.result_length,))
    return unboxed(tree, job.result, job.result_dtypes, lengths)


def boxes_of(
    function: Callable[..., Any], x: Array, beside: Sequence[Array], axes: Sequence[int]
) -> Array:
    """function(chunk, *chunks beside it, corner) for each chunk. Along `axes`, each counts as 1."""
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
    """result(contents, which) for each type, with these chunks along some axes."""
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
    """An axis of length 1 stays so, and every chunk of x along it shares the other's."""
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
    # Dask leaves the chunks of an empty array as they are.
    wanted = tuple(chunks.get(axis, own) for axis, own in enumerate(x.chunks))
    return da.empty(x.shape, chunks=wanted, dtype=x.dtype)


def alone(function: Callable[..., Any], *arguments: Any) -> Box:
    """Dask already runs a task on each core; a team for each would square the thread count."""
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
