"""Pooling of a Dask array."""

import math
from dataclasses import dataclass
from functools import partial
from operator import getitem
from typing import NamedTuple

import numpy as np

from argpeak import _native
from argpeak._call import Arguments, call, numpy_dtype
from argpeak._dask import unboxed
from argpeak._dask_overlap import Cuts, map_overlapped
from argpeak._pieces import known_lengths, stand_in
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
    rules: Arguments
    windows: list[_Windows]
    # What a step along each axis adds to an index.
    weights: list[int]
    dtypes: list[np.dtype[np.generic]]

    def run(self, chunk: Array, corner: list[int], outputs: dict[int, range]) -> list[Array]:
        counts_taps = self.rules["index"] == "window"
        own = self.rules | {"x": chunk, "index": "window" if counts_taps else "plane"}
        if "kernel" in own:
            own |= self._local_windows(chunk, corner, outputs)
        else:
            own["output_size"] = [len(outputs[one.axis]) for one in self.windows]
        found = call(_native.pool, own)
        # The halo may hold further windows.
        wanted = tuple(slice(len(outputs[i]) if i in outputs else None) for i in range(chunk.ndim))
        values, *indices = (one[wanted] for one in (found if own["return_indices"] else [found]))
        if indices and not counts_taps:
            indices = [self._in_the_whole(indices[0], chunk, corner)]
        return [values, *(one.astype(self.dtypes[1], copy=False) for one in indices)]

    def _local_windows(
        self, chunk: Array, corner: list[int], outputs: dict[int, range]
    ) -> Arguments:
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


def pool(x: Array, request: Arguments) -> list[Array]:
    shape = known_lengths(x, range(x.ndim))
    index_dtype = numpy_dtype(request["index_dtype"])
    probe: Arguments = stand_in(x, shape, request) | {"index_dtype": index_dtype}
    axes, weights = _native.pool_geometry(probe)
    windows = [_Windows(*axis) for axis in axes]
    cuts = {}
    for one in windows:
        chunks, length = x.chunks[one.axis], shape[one.axis]
        if "kernel" in request:
            halo = (0, max(one.span - one.stride, 0))
            cuts[one.axis] = Cuts.near(chunks, one.outputs, one.start_of, halo)
            continue
        # Adaptive windows repeat their pattern this often, and a chunk holds whole repeats.
        repeats = math.gcd(length, one.outputs)
        near = Cuts.near(chunks, repeats, partial(int.__mul__, length // repeats), (0, 0))
        outputs = [repeat * (one.outputs // repeats) for repeat in near.outputs]
        cuts[one.axis] = Cuts(near.inputs, outputs, (0, 0))
    dtypes = [probe["x"].dtype, np.dtype(np.int64) if index_dtype is None else index_dtype][
        : 1 + request["return_indices"]
    ]
    job = _Pooling(request | {"x": None, "index_dtype": None}, windows, weights, dtypes)
    lengths = {axis: own.output_chunks for axis, own in cuts.items()}
    return unboxed(map_overlapped(job.run, cuts, x), getitem, dtypes, lengths)
