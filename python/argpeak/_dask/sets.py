"""Reductions of a Dask array over several sets along an axis."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import getitem, itemgetter
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from argpeak._calls.operation import Request
from argpeak._chunked.pieces import arrays_of
from argpeak._chunked.reduction import Partial, PiecewiseReduction
from argpeak._dask.overlap import Cuts, map_overlapped
from argpeak._dask.tree import Box, alone, in_a_tree, unboxed
from argpeak._sets import Blocks, Labels, Offsets, Over, Rolling, Running
from argpeak._types import Array

_STRIP_RESULTS = 1 << 18
_MOST_STRIPS = 16


def reduce_sets(request: Request) -> list[Array]:
    x, over, where = request["x"], request["over"], request["where"]
    job = PiecewiseReduction.plan(request)
    (axis,) = job.axes
    length, chunks = x.shape[axis], x.chunks[axis]
    if isinstance(over, Running):
        return _running(job, x, where)
    if isinstance(over, Rolling):
        window = int(request["over"].n)
        after = (window - 1) // 2 if over.center else 0
        cuts = Cuts.around_each(chunks, window - 1 - after, after)
        return _in_whole_sets(job, partial(_unmoved, over), cuts, x, where)
    if isinstance(over, Labels):
        shape = [length if other == axis else 1 for other in range(x.ndim)]
        labels = over.labels.astype(np.int64).reshape(shape)
        if length == 0:
            return _in_whole_sets(job, partial(_unmoved, over), _uncut(job), x, where)
        # Each partial result can be as large as the whole one, so few may wait for a merge.
        lazy_labels = da.from_array(labels, chunks=-1)
        return in_a_tree(_SharedSets(job, None), _in_strips(job, x), where, lazy_labels, fan_in=2)

    if isinstance(over, Blocks):
        n = int(over.n)
        if n <= max(chunks) or length == 0:
            cuts = Cuts.near(chunks, job.result_length, n.__mul__, (0, 0))
            return _in_whole_sets(job, partial(_unmoved, over), cuts, x, where)
        bounds = np.append(np.arange(0, length, min(n, length)), length)
    else:
        bounds = over.bounds.astype(np.int64)
    # Sets that are longer than a chunk, and what lies outside all, must not be gathered into one.
    if np.diff(bounds, prepend=0, append=length).max() > max(chunks):
        return in_a_tree(_SharedSets(job, bounds), x, where, None)
    cuts = Cuts.near(chunks, job.result_length, bounds.item, (0, 0))
    return _in_whole_sets(job, partial(_own_offsets, bounds), cuts, x, where)


def _in_strips(job: PiecewiseReduction, x: Array) -> Array:
    """Cuts the chunks along a kept axis if their results are large, as a merge copies several."""
    kept = [axis for axis in range(x.ndim) if axis not in job.axes]
    if not kept or np.isnan(x.size):
        return x
    results = job.result_length * math.prod(x.chunksize[axis] for axis in kept)
    strips = min(results // _STRIP_RESULTS, _MOST_STRIPS)
    axis = next((axis for axis in kept if x.chunksize[axis] >= strips), None)
    if strips < 2 or axis is None:
        return x
    lengths = [(whole + i) // strips for whole in x.chunks[axis] for i in range(strips)]
    return x.rechunk({axis: tuple(filter(None, lengths))})


def _uncut(job: PiecewiseReduction) -> Cuts:
    return Cuts([0, job.shape[job.axes[0]]], [0, job.result_length], (0, 0))


def _unmoved(over: Over, start: int, sets: range) -> tuple[Over, int]:
    """A chunk's own form, and how many of its results belong to the chunk before."""
    return over, sets.start - start if isinstance(over, Rolling) else 0


def _own_offsets(bounds: Array, start: int, sets: range) -> tuple[Over, int]:
    return Offsets(bounds[sets.start : sets.stop + 1] - start), 0


def _in_whole_sets(
    job: PiecewiseReduction,
    form_of: Callable[..., tuple[Over, int]],
    cuts: Cuts,
    x: Array,
    where: Array,
) -> list[Array]:
    boxes = map_overlapped(partial(_of_whole_sets, job, form_of), {job.axes[0]: cuts}, x, where)
    return unboxed(boxes, getitem, job.result_dtypes, {job.axes[0]: cuts.output_chunks})


def _of_whole_sets(
    job: PiecewiseReduction,
    form_of: Callable[..., tuple[Over, int]],
    chunk: Array,
    where: Array,
    corner: list[int],
    outputs: dict[int, range],
) -> list[Array]:
    (axis,) = job.axes
    over, skipped = form_of(corner[axis], outputs[axis])
    wanted = _along(axis, skipped, skipped + len(outputs[axis]))
    results = [one[wanted] for one in job.run(arrays_of(chunk, where), over=over)]
    for which, result in enumerate(results):
        if corner[axis] and not job.holds_values(which):
            result += (result >= 0) * corner[axis]
    return [job.finished(result, which) for which, result in enumerate(results)]


def _along(axis: int, start: int, stop: int | None) -> tuple[slice, ...]:
    return (*[slice(None)] * axis, slice(start, stop))


def _each(change: Callable[[Array], Array], sides: list[Partial]) -> list[Partial]:
    return [Partial._make(None if one is None else change(one) for one in side) for side in sides]


class _Stretch(NamedTuple):
    """The winners so far of some sets, whose numbers rise."""

    sets: Array
    sides: list[Partial]


@dataclass(frozen=True)
class _SharedSets:
    """A job for in_a_tree(), in which any number of chunks may share a set."""

    whole: PiecewiseReduction
    # None for labels.
    bounds: Array | None

    @property
    def axes(self) -> tuple[int, ...]:
        return self.whole.axes

    @property
    def result_length(self) -> int:
        return self.whole.result_length

    @property
    def result_dtypes(self) -> tuple[np.dtype[Any], ...]:
        return self.whole.result_dtypes

    def partial(self, chunk: Array, where: Array, labels: Array, corner: list[int]) -> _Stretch:
        start, length = corner[self.axes[0]], chunk.shape[self.axes[0]]
        over: Over
        if self.bounds is None:
            # Only the groups that the chunk has, which may be few of many.
            sets, own = np.unique(
                np.append(np.maximum(labels.ravel(), -1), -1), return_inverse=True
            )
            sets, over = sets[1:], Labels(own[:-1] - 1, len(sets) - 1)
        else:
            end = min(int(np.searchsorted(self.bounds, start + length)), self.result_length)
            first = min(max(int(np.searchsorted(self.bounds, start, "right")) - 1, 0), end)
            sets = np.arange(first, end)
            over = Offsets(np.clip(self.bounds[first : end + 1] - start, 0, length))
        return _Stretch(sets, self.whole.partial(chunk, where, corner, over))

    def merge(self, stretches: Sequence[_Stretch], sets: Array = None) -> _Stretch:
        (axis,) = self.axes
        if sets is None:
            # They are sorted runs, which a stable sort only merges.
            sets = np.sort(np.concatenate([one.sets for one in stretches]), kind="stable")
            sets = sets[np.diff(sets, prepend=-1) != 0]
        shape = list(stretches[0].sides[0].values.shape)
        shape[axis] = len(sets)
        result = self.whole.blank([one.sides for one in stretches], shape)
        is_met = np.zeros(len(sets), bool)
        for own, sides in (one for one in stretches if len(one.sets)):
            places: Array = np.searchsorted(sets, own)
            # Those that no earlier chunk has met need only a copy.
            (shared,) = np.nonzero(is_met[places])
            seam = _picks(axis, places[shared])
            pair = [_each(itemgetter(seam), result), _each(itemgetter(_picks(axis, shared)), sides)]
            merged = self.whole.merge(pair)
            _put(result, _picks(axis, places), sides)
            _put(result, seam, merged)
            is_met[places] = True
        return _Stretch(sets, result)

    def result(self, stretch: _Stretch, which: int) -> Array:
        if len(stretch.sets) < self.result_length:
            stretch = self.merge([stretch], np.arange(self.result_length))
        return self.whole.result(stretch.sides, which)


def _picks(axis: int, places: Array) -> tuple[Any, ...]:
    """An index for these rising places: a slice, which copies nothing, if they have no gap."""
    if len(places) and places[-1] - places[0] == len(places) - 1:
        return _along(axis, places[0], places[-1] + 1)
    return (*[slice(None)] * axis, places)


def _put(sides: list[Partial], region: tuple[Any, ...], others: list[Partial]) -> None:
    for side, other in zip(sides, others, strict=True):
        for array, new in zip(side, other, strict=True):
            if array is not None:
                array[region] = new


def _running(job: PiecewiseReduction, x: Array, where: Array) -> list[Array]:
    """Each chunk runs alone, and then meets the winner of all before it."""
    (axis,) = job.axes
    cuts = Cuts.around_each(x.chunks[axis], 0, 0)
    own = map_overlapped(partial(_run_through, job), {axis: cuts}, x, where)
    name = f"argpeak-running-{tokenize(own)}"
    tasks: dict[Any, Any] = {}
    for block in np.ndindex(own.numblocks):
        before = (*block[:axis], block[axis] - 1, *block[axis + 1 :])
        sources = ((own.name, *block), (f"carry-{name}", *before) if block[axis] else None)
        tasks[(f"carry-{name}", *block)] = (partial(_continued, job, -1), *sources)
        tasks[(name, *block)] = (partial(_continued, job, 0), *sources)
    graph = HighLevelGraph.from_collections(name, tasks, [own])
    boxes = da.Array(graph, name, own.chunks, meta=own)
    return unboxed(boxes, job.result, job.result_dtypes, {axis: cuts.output_chunks})


def _run_through(
    job: PiecewiseReduction, chunk: Array, where: Array, corner: list[int], _: object
) -> Any:
    return job.partial(chunk, where, corner, Running())


def _continued(job: PiecewiseReduction, start: int, own: Box, carry: Box | None) -> Box:
    """A chunk's results from `start` on. A copy of the last does not keep them all alive."""
    sides = _each(itemgetter(_along(job.axes[0], start, None)), own.contents)
    if carry is None:
        return Box(_each(np.array, sides) if start else sides)
    before = _each(partial(np.broadcast_to, shape=sides[0].values.shape), carry.contents)
    return alone(job.merge, [before, sides])
