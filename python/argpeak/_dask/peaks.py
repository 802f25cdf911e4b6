"""Runs argpeak.find_peaks on a Dask array.

A peak is an element that is the best of the window centred on it. Each chunk is extended by a
"halo" of half a window from its neighbours, and is searched alone. The chunks' peaks are then
merged. Peaks are listed by group, best first, and the option k limits how many each group keeps. A
group is one channel of one sample or, with per="sample", a whole sample.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import dask.array as da
import numpy as np

from argpeak import _native
from argpeak._arrays import elements_of
from argpeak._calls.operation import FIND_PEAKS, TOPK, Request
from argpeak._chunked.pieces import joined, known_lengths, options_of, stand_in
from argpeak._dask.overlap import Cuts, map_overlapped
from argpeak._dask.tree import merged
from argpeak._types import Array, Peaks


@dataclass(frozen=True)
class _Search:
    options: Request
    # The axes that tell groups apart. Two peaks with equal coordinates on these are in one group.
    group_axes: list[int]

    def run(self, chunk: Array, corner: list[int], outputs: dict[int, range]) -> Peaks:
        """Finds the peaks in the part of x that this chunk owns, which `outputs` gives for each
        axis.

        An element of the halo may look like a peak only because its window is cut off. So the limit
        k is applied after the halo's peaks are dropped, or they could push out real ones. `corner`
        has the coordinates in x of the chunk's first element.
        """
        has_halo = any(chunk.shape[axis] != len(own) for axis, own in outputs.items())
        own = self.options | {"x": elements_of("x", chunk)} | ({"k": None} if has_halo else {})
        values, coordinates = FIND_PEAKS.run(own)
        coordinates += corner
        is_own = np.ones(len(values), bool)
        for axis, kept in outputs.items():
            is_own &= (kept.start <= coordinates[:, axis]) & (coordinates[:, axis] < kept.stop)
        return self._first_of_each_group(Peaks(values[is_own], coordinates[is_own]))

    def merge(self, parts: Sequence[Peaks]) -> Peaks:
        values, coordinates = (joined(one, 0) for one in zip(*parts, strict=True))
        order = np.lexsort(coordinates.T[::-1])
        by_value = {"x": values[order], "k": len(order), "ties": self.options["ties"]}
        order = order[TOPK.run(by_value)[1]]
        if self.group_axes:
            order = order[np.lexsort(coordinates[order].T[self.group_axes[::-1]])]
        return self._first_of_each_group(Peaks(values[order], coordinates[order]))

    def _first_of_each_group(self, peaks: Peaks) -> Peaks:
        if (k := self.options["k"]) is None:
            return peaks
        groups = peaks.coordinates[:, self.group_axes]
        # The peaks are sorted by group. So a peak is among the first k of its group exactly if the
        # peak k places earlier belongs to another group, or does not exist.
        is_kept = np.ones(len(groups), bool)
        is_kept[k:] = (groups[k:] != groups[: max(len(groups) - k, 0)]).any(1)
        return Peaks(peaks.values[is_kept], peaks.coordinates[is_kept])


def find_peaks(request: Request) -> list[Array]:
    x = request["x"]
    blank = stand_in(request, known_lengths(x, range(x.ndim)))
    values, coordinates = FIND_PEAKS.run(blank | {"k": 0})
    FIND_PEAKS.run(stand_in(request, [1] * x.ndim))
    as_pool = {"kernel": request["window"], "padding": "same", "layout": request["layout"]}
    windows, _ = _native.pool(as_pool | {"x": blank["x"], "gives_geometry": True})
    cuts = {
        axis: Cuts.around_each(x.chunks[axis], taps // 2, taps // 2)
        for axis, _, taps, *_ in windows
    }
    others = [axis for axis in range(x.ndim) if axis not in cuts]
    k = None if request["k"] is None else int(request["k"])
    job = _Search(
        options_of(request) | {"k": k}, others if request["per"] == "plane" else others[:-1]
    )
    boxes = merged(map_overlapped(job.run, cuts, x), job.merge, range(x.ndim))
    found = boxes.to_delayed().item().contents
    return [
        da.from_delayed(found[0], (np.nan,), meta=values),
        da.from_delayed(found[1], (np.nan, x.ndim), meta=coordinates),
    ]
