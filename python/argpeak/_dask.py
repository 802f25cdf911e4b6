"""The reductions of a Dask array, as Dask's tree reduction. Imported when one is first seen."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import dask.array as da
import numpy as np

from argpeak import _native
from argpeak._call import Arguments
from argpeak._columns import whole
from argpeak._convert import as_array, dask_array_in
from argpeak._pieces import Partial, Piecewise
from argpeak._types import Array


def reduce(x: Array, request: Arguments) -> list[Array]:
    """The results, as lazy arrays that share their tasks."""
    if request["out"] is not None:
        raise ValueError("out must be None for a Dask array, whose results are lazy")
    if request["over"] is not None:
        raise ValueError("over must be None for a Dask array. Pass x.compute()")
    where = _lazy_where(request["where"])
    job = Piecewise.plan(x, request | {"where": where})
    # Until the last step, a chunk is a list of Partial. Dask looks only at these stand-ins.
    stand_in = np.empty([0] * x.ndim, np.int8)
    chunks = tuple(
        (1,) * len(lengths) if axis in job.axes else lengths
        for axis, lengths in enumerate(x.chunks)
    )
    starts = tuple(tuple(np.cumsum((0, *lengths)).tolist()) for lengths in x.chunks)
    name = f"argpeak-{job.order.name}"
    of_chunk = partial(_of_chunk, job, starts)
    mask = _chunked_like(x, where)
    tree = da.map_blocks(of_chunk, x, mask, chunks=chunks, meta=stand_in, token=f"{name}-chunk")
    if job.axes:
        tree = da.reduction(
            tree,
            _unchanged,
            partial(_merge, job),
            axis=job.axes,
            keepdims=True,
            dtype=stand_in.dtype,
            concatenate=False,
            meta=stand_in,
            name=name,
        )
    results = [
        tree.map_blocks(partial(job.result, which=which), meta=stand_in.astype(dtype), token=name)
        for which, dtype in enumerate(job.result_dtypes)
    ]
    kept = tuple(0 if axis in job.axes else slice(None) for axis in range(x.ndim))
    return results if request["keepdims"] else [result[kept] for result in results]


def _lazy_where(where: Array) -> Array:
    if where is None or (lazy := dask_array_in(where)) is not None:
        return where if where is None else lazy
    return da.from_array(whole(as_array("where", where)), chunks=-1, asarray=False)


def _chunked_like(x: Array, where: Array) -> Array:
    """An axis of length 1 stays so, and every chunk of x along it shares the mask's."""
    if where is None:
        return None
    lengths = zip(where.shape, x.chunks[x.ndim - where.ndim :], strict=True)
    return where.rechunk(tuple((1,) if length == 1 else chunks for length, chunks in lengths))


def _of_chunk(
    job: Piecewise,
    starts: tuple[tuple[int, ...], ...],
    chunk: Array,
    where: Array,
    block_id: Any = None,
) -> list[Partial] | None:
    if any(chunk.shape[axis] == 0 for axis in job.axes):
        return None
    corner = [along[block] for along, block in zip(starts, block_id, strict=True)]
    return _alone(job.partial, chunk, where, corner)


def _unchanged(chunk: Any, **_: object) -> Any:
    return chunk


def _merge(job: Piecewise, nested: Any, computing_meta: bool = False, **_: object) -> Any:
    if computing_meta:
        return nested
    partials = list(_flattened(nested))
    return _alone(job.merge, partials) if partials else None


def _flattened(nested: Any) -> Iterator[list[Partial]]:
    if nested is None:
        return
    if isinstance(nested[0], Partial):
        yield nested
        return
    for inner in nested:
        yield from _flattened(inner)


def _alone(function: Callable[..., list[Partial]], *arguments: Any) -> list[Partial]:
    """Dask already runs a task on each core; a team for each would square the thread count."""
    _native.work_alone(True)
    try:
        return function(*arguments)
    finally:
        _native.work_alone(False)
