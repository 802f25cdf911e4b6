"""Saves memory in a rechunk, by computing a Dask array several times and keeping a part each time.

Suppose that each chunk is one frame of a video, and that we want chunks that hold a strip of the
image through all the frames. With a plain rechunk, the first new chunk needs every frame, so the
other strips of all the frames wait in memory. Here, each "pass" computes the frames again, keeps
only its own strip of each, and drops the rest.
"""

from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.core import get, get_dependencies

from argpeak._types import Array


def split(length: int, count: int) -> list[int]:
    """Splits a length into at most `count` nearly equal parts, all above 0.

    For example, split(7, 3) is [2, 2, 3].
    """
    return [part for i in range(count) if (part := (length + i) // count)]


def in_passes(array: Array, axis: int, passes: int) -> Array:
    """Returns an equal array in which each chunk is split along `axis` into up to `passes` strips.

    Each strip comes from its own, separate computation of the chunk.
    """
    graph = dict(array.__dask_optimize__(array.__dask_graph__(), array.__dask_keys__()))
    needs = {key: list(get_dependencies(graph, key)) for key in graph}
    name = f"argpeak-strips-{tokenize(array, axis, passes)}"
    tasks: dict[Any, Any] = {}

    # Dask computes each key once and shares the result. To make each pass compute its own, the
    # whole graph is copied under new keys for every pass. dask.graph_manipulation.clone is meant
    # for this, but gives broken graphs in Dask 2026.11.
    numbers = {key: number for number, key in enumerate(graph)}

    def key_in(turn: int, key: Any) -> tuple[str, int, int]:
        return f"pass-{name}", turn, numbers[key]

    for key, task in graph.items():
        run = partial(_run_task, {key: task}, needs[key])
        for turn in range(passes):
            tasks[key_in(turn, key)] = (run, *(key_in(turn, other) for other in needs[key]))

    strips = [
        (source, turn, slice(*ends))
        for source, length in enumerate(array.chunks[axis])
        for turn, ends in enumerate(pairwise(accumulate(split(length, passes), initial=0)))
    ]
    chunks = list(array.chunks)
    chunks[axis] = tuple(strip.stop - strip.start for *_, strip in strips)
    for block in np.ndindex(*map(len, chunks)):
        source, turn, strip = strips[block[axis]]
        whole = key_in(turn, (array.name, *block[:axis], source, *block[axis + 1 :]))
        tasks[(name, *block)] = (partial(_copy_of, (*[slice(None)] * axis, strip)), whole)
    return da.Array(tasks, name, chunks, meta=array)


def _run_task(graph_of_one: dict[Any, Any], needs: list[Any], *values: Any) -> Any:
    (key,) = graph_of_one
    return get(graph_of_one, [key], cache=dict(zip(needs, values, strict=True)))[0]


def _copy_of(strip: tuple[slice, ...], chunk: Array) -> Array:
    """Copies a strip out of a chunk. A view would keep the whole chunk in memory."""
    return chunk[strip].copy()
