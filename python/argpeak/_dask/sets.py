"""Reduces a Dask array x with the option `over`, which gives one result for each set along an axis.

A "set" is one of the groups or windows that `over` describes, and its "winner" is its best element.
There are three methods. Short consecutive sets and rolling windows are rechunked so that each lies
in one chunk. Long or scattered sets are reduced in every chunk that they touch, and those partial
results are merged. A running maximum passes the winner so far from each chunk to the next.

A partial result is a list called `sides`: it has one Partial (values and indices), or two for
minmax and argminmax. A chunk's `corner` has the coordinates of its first element. A "kept" axis is
one that is not reduced.
"""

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
        # With labels, one chunk may touch every group, so its partial result can be as large as the
        # final one. Merging two at a time (fan_in=2) keeps few of them in memory.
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
    # Putting each set into one chunk would make a huge chunk if a set, or the stretch before the
    # first or after the last set, is longer than x's chunks. In that case merge partial results
    # instead.
    if np.diff(bounds, prepend=0, append=length).max() > max(chunks):
        return in_a_tree(_SharedSets(job, bounds), x, where, None)
    cuts = Cuts.near(chunks, job.result_length, bounds.item, (0, 0))
    return _in_whole_sets(job, partial(_own_offsets, bounds), cuts, x, where)


def _in_strips(job: PiecewiseReduction, x: Array) -> Array:
    """Splits x's chunks along a kept axis if each would give a large partial result.

    A merge holds several copies of a partial result, so smaller ones save memory.
    """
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
    """Returns the `over` to use on one chunk, and how many of that chunk's first results to skip.

    Here `over` needs no adjustment. For Rolling, a chunk begins with elements borrowed from the
    chunk before, and the results at those positions are skipped. `start` is the chunk's position
    along the axis, and `sets` is the range of the sets that it must compute.
    """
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
    """A partial result for only some of the sets.

    `sets` lists their numbers in ascending order, and `sides` has their winners so far, in that
    order along the reduced axis.
    """

    sets: Array
    sides: list[Partial]


@dataclass(frozen=True)
class _SharedSets:
    """Reduces sets that may be spread over several chunks.

    in_a_tree() calls partial() on each chunk, merge() on the partial results, and result() on the
    last one.
    """

    whole: PiecewiseReduction
    # Set i runs from bounds[i] up to bounds[i + 1]. It is None if the sets are given by labels.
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
            # Renumber the labels that occur in this chunk from 0, so that the partial result has no
            # entries for the many groups that may be absent. A -1, for "in no group", is appended
            # so that it is always the first unique label, and can be dropped.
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
            # Find the union of the sets' numbers. Each list is already sorted, and NumPy's stable
            # sort is quick on such input, because it only has to merge the lists.
            sets = np.sort(np.concatenate([one.sets for one in stretches]), kind="stable")
            sets = sets[np.diff(sets, prepend=-1) != 0]
        shape = list(stretches[0].sides[0].values.shape)
        shape[axis] = len(sets)
        result = self.whole.blank([one.sides for one in stretches], shape)
        is_met = np.zeros(len(sets), bool)
        for own, sides in (one for one in stretches if len(one.sets)):
            places: Array = np.searchsorted(sets, own)
            # Only the sets that an earlier stretch also had need a real merge. The others are just
            # copied.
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
    """Returns an index that selects the ascending `places` along `axis`.

    If they are consecutive it is a slice, which NumPy can take without a copy.
    """
    if len(places) and places[-1] - places[0] == len(places) - 1:
        return _along(axis, places[0], places[-1] + 1)
    return (*[slice(None)] * axis, places)


def _put(sides: list[Partial], region: tuple[Any, ...], others: list[Partial]) -> None:
    for side, other in zip(sides, others, strict=True):
        for array, new in zip(side, other, strict=True):
            if array is not None:
                array[region] = new


def _running(job: PiecewiseReduction, x: Array, where: Array) -> list[Array]:
    """Computes a running maximum or minimum.

    Each chunk is first scanned alone. Its results are then merged with the "carry", which is the
    winner among all the earlier chunks.
    """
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
    """Merges a chunk's own running results with `carry`, the winner among all the earlier chunks.

    With start=0 it gives all the chunk's results. With start=-1 it gives only the last, which is
    the next chunk's carry. That one is a copy, because a view would keep all the results in memory.
    """
    sides = _each(itemgetter(_along(job.axes[0], start, None)), own.contents)
    if carry is None:
        return Box(_each(np.array, sides) if start else sides)
    before = _each(partial(np.broadcast_to, shape=sides[0].values.shape), carry.contents)
    return alone(job.merge, [before, sides])
