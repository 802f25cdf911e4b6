"""Runs max pooling, min pooling and adaptive pooling on a Dask array.

The array is rechunked so that chunks start where windows start. If windows overlap, each chunk also
borrows a "halo" of elements from the next one. Each chunk is then pooled alone, and its indices are
converted to refer to the whole array. A "tap" is one element of a window, and a chunk's `corner`
has the coordinates of its first element.
"""

import math
from dataclasses import dataclass
from functools import partial
from operator import getitem
from typing import NamedTuple

import numpy as np

from argpeak import _native
from argpeak._arrays import elements_of
from argpeak._calls.operation import POOL, Request
from argpeak._chunked.pieces import known_lengths, options_of, stand_in
from argpeak._dask.overlap import Cuts, map_overlapped
from argpeak._dask.tree import unboxed
from argpeak._types import Array


class _Windows(NamedTuple):
    axis: int
    outputs: int
    taps: int
    stride: int
    dilation: int
    before: int

    def start_of(self, window: int) -> int:
        return window * self.stride - self.before

    @property
    def span(self) -> int:
        return self.dilation * (self.taps - 1) + 1


@dataclass(frozen=True)
class _Pooling:
    options: Request
    windows: list[_Windows]
    # For each axis of x, how much the returned flat index grows with one step along that axis.
    weights: list[int]
    dtypes: list[np.dtype[np.generic]]

    def run(self, chunk: Array, corner: list[int], outputs: dict[int, range]) -> list[Array]:
        counts_taps = self.options["index"] == "window"
        own = self.options | {"x": elements_of("x", chunk)}
        own["index"] = "window" if counts_taps else "plane"
        if "kernel" in own:
            own |= self._local_windows(chunk, corner, outputs)
        else:
            own["output_size"] = [len(outputs[one.axis]) for one in self.windows]
        # More windows may fit into the halo, but they belong to the next chunk, so they are cut
        # off.
        wanted = tuple(slice(len(outputs[i]) if i in outputs else None) for i in range(chunk.ndim))
        values, *indices = (one[wanted] for one in POOL.run(own))
        if indices and not counts_taps:
            indices = [self._in_the_whole(indices[0], chunk, corner)]
        return [values, *(one.astype(self.dtypes[1], copy=False) for one in indices)]

    def _local_windows(self, chunk: Array, corner: list[int], outputs: dict[int, range]) -> Request:
        padding = []
        for one in self.windows:
            start, own = corner[one.axis], outputs[one.axis]
            past_the_end = one.start_of(own[-1]) + one.span - start - chunk.shape[one.axis]
            padding.append((start - one.start_of(own[0]), max(past_the_end, 0)))
        _, _, kernel, stride, dilation, _ = zip(*self.windows, strict=True)
        sizes = {"kernel": kernel, "stride": stride, "dilation": dilation, "padding": padding}
        return sizes | {"ceil_mode": False}

    def _in_the_whole(self, indices: Array, chunk: Array, corner: list[int]) -> Array:
        spatial = [one.axis for one in self.windows]
        coordinates = list(np.indices(indices.shape, sparse=True))
        rest = indices
        for axis in spatial[:0:-1]:
            rest, coordinates[axis] = np.divmod(rest, chunk.shape[axis])
        coordinates[spatial[0]] = rest
        steps = zip(coordinates, corner, self.weights, strict=True)
        return np.where(
            indices < 0, -1, sum((at + first) * step for at, first, step in steps if step)
        )


def pool(request: Request) -> list[Array]:
    x = request["x"]
    shape = known_lengths(x, range(x.ndim))
    probe = stand_in(request, shape)
    axes, weights = _native.pool(probe | {"gives_geometry": True})
    windows = [_Windows(*axis) for axis in axes]
    cuts = {}
    for one in windows:
        chunks, length = x.chunks[one.axis], shape[one.axis]
        if "kernel" in request:
            halo = (0, max(one.span - one.stride, 0))
            cuts[one.axis] = Cuts.near(chunks, one.outputs, one.start_of, halo)
            continue
        # The pattern of adaptive windows repeats gcd(length, outputs) times, and no window crosses
        # from one repeat to the next. For example, pooling 10 elements to 4 is the same as pooling
        # 5 to 2, twice. So the axis is cut only between repeats, and needs no halo.
        repeats = math.gcd(length, one.outputs)
        near = Cuts.near(chunks, repeats, partial(int.__mul__, length // repeats), (0, 0))
        outputs = [repeat * (one.outputs // repeats) for repeat in near.outputs]
        cuts[one.axis] = Cuts(near.inputs, outputs, (0, 0))
    dtypes = [probe["x"].dtype]
    if request["return_indices"]:
        dtypes.append(np.dtype(np.int64) if probe["index_dtype"] is None else probe["index_dtype"])
    job = _Pooling(options_of(request), windows, weights, dtypes)
    lengths = {axis: own.output_chunks for axis, own in cuts.items()}
    return unboxed(map_overlapped(job.run, cuts, x), getitem, dtypes, lengths)
