"""find_peaks of a Dask array."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import dask.array as da
import numpy as np

from argpeak import _native
from argpeak._call import Arguments, search
from argpeak._dask import merged
from argpeak._dask_overlap import Cuts, map_overlapped
from argpeak._pieces import known_lengths, stand_in
from argpeak._types import Array, Peaks

_find = partial(search, _native.find_peaks)


@dataclass(frozen=True)
class _Search:
    rules: Arguments
    # Those whose coordinates name a peak's group.
    group_axes: list[int]

    def run(self, chunk: Array, corner: list[int], outputs: dict[int, range]) -> Peaks:
        """What wins in the halo may not be a peak, so it must not take one of the k places."""
        has_halo = any(chunk.shape[axis] != len(own) for axis, own in outputs.items())
        values, coordinates = _find(self.rules | {"x": chunk} | ({"k": None} if has_halo else {}))
        coordinates += corner
        is_own = np.ones(len(values), bool)
        for axis, own in outputs.items():
            is_own &= (own.start <= coordinates[:, axis]) & (coordinates[:, axis] < own.stop)
        return self._first_of_each_group(Peaks(values[is_own], coordinates[is_own]))

    def merge(self, parts: Sequence[Peaks]) -> Peaks:
        values, coordinates = (np.concatenate(one) for one in zip(*parts, strict=True))
        order = np.lexsort(coordinates.T[::-1])
        by_value = {"x": values[order], "k": len(order), "ties": self.rules["ties"]}
        order = order[_native.topk(by_value)[1]]
        if self.group_axes:
            order = order[np.lexsort(coordinates[order].T[self.group_axes[::-1]])]
        return self._first_of_each_group(Peaks(values[order], coordinates[order]))

    def _first_of_each_group(self, peaks: Peaks) -> Peaks:
        if (k := self.rules["k"]) is None:
            return peaks
        groups = peaks.coordinates[:, self.group_axes]
        # One is among its group's first k if the peak k before it is in another.
        is_kept = np.ones(len(groups), bool)
        is_kept[k:] = (groups[k:] != groups[: max(len(groups) - k, 0)]).any(1)
        return Peaks(peaks.values[is_kept], peaks.coordinates[is_kept])


def find_peaks(x: Array, request: Arguments) -> Peaks:
    shape = known_lengths(x, range(x.ndim))
    blank = stand_in(x, shape, request)
    values, coordinates = _find(blank | {"k": 0})
    _find(stand_in(x, [1] * x.ndim, request))
    as_pool = {"kernel": request["window"], "padding": "same", "layout": request["layout"]}
    windows, _ = _native.pool_geometry(as_pool | {"x": blank["x"]})
    cuts = {
        axis: Cuts.around_each(x.chunks[axis], taps // 2, taps // 2)
        for axis, _, taps, *_ in windows
    }
    others = [axis for axis in range(x.ndim) if axis not in cuts]
    k = None if request["k"] is None else int(request["k"])
    job = _Search(
        request | {"x": None, "k": k}, others if request["per"] == "plane" else others[:-1]
    )
    boxes = merged(map_overlapped(job.run, cuts, x), job.merge, range(x.ndim))
    found = boxes.to_delayed().item().contents
    return Peaks(
        da.from_delayed(found[0], (np.nan,), meta=values),
        da.from_delayed(found[1], (np.nan, x.ndim), meta=coordinates),
    )
