"""Computes a Dask array several times over, and keeps another strip of each chunk each time.

Suppose that each chunk is one frame of a stack. With a plain rechunk, the first joined chunk needs
a strip of every frame, and the frames' other strips all wait in memory. In passes, they do not.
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
    """Splits a length into at most `count` parts that are about equal. None is empty."""
    return [part for i in range(count) if (part := (length + i) // count)]


def in_passes(array: Array, axis: int, passes: int) -> Array:
    """Gives the same elements, with each chunk split along the axis into a strip for each pass."""
    graph = dict(array.__dask_optimize__(array.__dask_graph__(), array.__dask_keys__()))
    needs = {key: list(get_dependencies(graph, key)) for key in graph}
    name = f"argpeak-strips-{tokenize(array, axis, passes)}"
    tasks: dict[Any, Any] = {}

    # Dask runs a task once for each of its names, so every pass has its own names for all tasks.
    # dask.graph_manipulation.clone is meant for this, but gives broken graphs in Dask 2026.11.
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
    """A view would keep the whole chunk in memory."""
    return chunk[strip].copy()
