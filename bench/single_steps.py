"""Steps of a larger job, on data that is already in memory. No model runs and no file is read."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import bottleneck
import numbagg
import numpy as np
import pandas as pd
import torch
import xarray as xr
from torch.nn.functional import interpolate

import argpeak
import argpeak.xarray
from job import Job


def ct_volume() -> Iterator[Job]:
    classes, depth, side, factor = 118, 10, 100, 3
    logits = torch.randn(1, classes, depth, side, side, dtype=torch.float16)
    size = (factor * depth, factor * side, factor * side)

    def slice_by_slice(layout: Any, argmax: Callable[[Any], Any]) -> Any:
        mask = torch.empty(1, *size, dtype=torch.uint8)
        for row in range(size[0]):
            position = max((row + 0.5) / factor - 0.5, 0)
            below, above = (logits[:, :, min(int(position) + i, depth - 1)].float() for i in (0, 1))
            small = below.lerp(above, position % 1).contiguous(memory_format=layout)
            mask[:, row] = argmax(interpolate(small, size[1:], mode="bilinear"))
        return mask

    def by_max(x: Any) -> Any:
        return x.max(1).indices

    def by_numpy(x: Any) -> Any:
        return torch.from_numpy(x.numpy().argmax(1))

    def class_by_class() -> Any:
        large = (
            interpolate(one[None, None].float(), size, mode="trilinear")[0].numpy()
            for one in logits[0]
        )
        return _running_best(large, np.uint8)[1]

    yield Job(
        "Enlarging a CT mask",
        f"{classes} classes of float16, {depth} x {side} x {side}, each side times {factor}",
        {
            "slices, `max`": partial(slice_by_slice, torch.channels_last, by_max),
            "slices, channels first": partial(slice_by_slice, torch.contiguous_format, by_max),
            "slices, NumPy's `argmax`": partial(slice_by_slice, torch.channels_last, by_numpy),
            "class by class, `np.maximum`": class_by_class,
        },
        {"`argmax_resized`": lambda: argpeak.argmax_resized(logits, size, index_dtype=torch.uint8)},
        share_that_may_differ=1e-3,
    )


def pruning() -> Iterator[Job]:
    weights = np.random.default_rng(0).standard_normal((4000, 11000), np.float32)
    k = weights.size // 2

    def by_partition() -> Any:
        sizes = np.abs(weights)
        return weights * (sizes >= np.partition(sizes, -k, None)[-k])

    def by_partition_in_place() -> Any:
        scratch = np.abs(weights)
        scratch.ravel().partition(-k)
        threshold = scratch.ravel()[-k]
        kept = np.abs(weights, out=scratch) >= threshold
        return np.multiply(weights, kept, out=scratch)

    def by_kthvalue() -> Any:
        tensor = torch.from_numpy(weights)
        sizes = tensor.abs()
        return tensor * (sizes >= sizes.ravel().kthvalue(weights.size - k + 1).values)

    yield Job(
        "Pruning a layer",
        "half of 4000 x 11000 float32, by magnitude",
        {
            "`np.partition`": by_partition,
            "`partition` in place": by_partition_in_place,
            "`torch.kthvalue`": by_kthvalue,
        },
        {"`topk_mask`": lambda: weights * argpeak.topk_mask(weights, k, order="absmax")},
        # A threshold also keeps the equals of the k-th weight.
        share_that_may_differ=1e-6,
    )


def hottest_days() -> Iterator[Job]:
    days = pd.date_range("2001", "2010-12-31")
    record = np.random.default_rng(0).standard_normal((len(days), 90, 180), np.float32)
    heat = xr.DataArray(record, {"time": days}, ["time", "y", "x"])

    def by_xarray() -> Any:
        return heat.groupby("time.year").map(lambda year: year.idxmax("time", skipna=False))

    def year_by_year(argmax: Callable[[Any], Any]) -> Any:
        starts = np.flatnonzero(days.dayofyear == 1)
        years = zip(starts, np.split(record, starts[1:]), strict=True)
        return days.values[np.stack([start + argmax(year) for start, year in years])]

    argmaxes: dict[str, Callable[[Any], Any]] = {
        "NumPy's `argmax`": lambda year: year.argmax(0),
        "`argmax` of `x == x.max(0)`": lambda year: (year == year.max(0)).argmax(0),
        "Bottleneck's `nanargmax`": lambda year: bottleneck.nanargmax(year, 0),
        "PyTorch's `max`": lambda year: torch.from_numpy(year).max(0).indices.numpy(),
        "a loop over days, `np.maximum`": lambda year: _running_best(iter(year), np.uint16)[1],
    }
    yield Job(
        "Each year's hottest day",
        "10 years of 90 x 180 float32, no NaN",
        {"xarray's `groupby`, `idxmax`": by_xarray}
        | {name: partial(year_by_year, argmax) for name, argmax in argmaxes.items()},
        {"`argpeak.xarray.idxmax`": lambda: argpeak.xarray.idxmax(heat, "time", by="time.year")},
    )


def depth_projection() -> Iterator[Job]:
    rng = np.random.default_rng(0)
    stack = rng.integers(0, 2**16, (60, 1000, 1000), np.uint16)
    palette = rng.random((len(stack), 3), np.float32)

    def coloured(brightness: Any, depth: Any) -> Any:
        return palette.take(depth, 0) * brightness[..., None]

    def by_argpeak() -> Any:
        return coloured(*argpeak.max(stack, 0, return_indices=True, index_dtype=np.uint8))

    yield Job(
        "A depth projection",
        "60 frames of 1000 x 1000 uint16, with the colouring",
        {
            "`max`, `argmax`": lambda: coloured(stack.max(0), stack.argmax(0)),
            "a loop over frames, `np.maximum`": lambda: coloured(
                *_running_best(iter(stack), np.uint8)
            ),
        },
        {"`argpeak.max`": by_argpeak},
    )


def cloud_free_median() -> Iterator[Job]:
    rng = np.random.default_rng(0)
    scenes: Any = rng.random((24, 1000, 1000), np.float32)
    scenes[rng.random(scenes.shape, np.float32) < 0.3] = np.nan

    def by_sorting(stack: Any) -> Any:
        # Sorting puts the NaNs last, so each pixel's middle is among its first `count` places.
        ordered = np.sort(stack, 0)
        count = len(stack) - np.isnan(stack).sum(0, np.int16, keepdims=True)
        low, high = (np.take_along_axis(ordered, at, 0)[0] for at in ((count - 1) // 2, count // 2))
        return (low + high) / 2

    def by_sorting_strips() -> Any:
        # A strip of 10 rows stays in the cache.
        return np.concatenate([by_sorting(strip) for strip in np.split(scenes, 100, 1)])

    yield Job(
        "A cloud-free median",
        "24 scenes of 1000 x 1000 float32, 30% NaN",
        {
            "`np.nanmedian`": lambda: np.nanmedian(scenes, 0),
            "`np.sort`, then the middle": partial(by_sorting, scenes),
            "`np.sort` in strips": by_sorting_strips,
            "Bottleneck's `nanmedian`": lambda: bottleneck.nanmedian(scenes, 0),
            "numbagg's `nanquantile`": lambda: numbagg.nanquantile(scenes, 0.5, axis=0),
        },
        {"`argpeak.median`": lambda: argpeak.median(scenes, 0, nan="omit")},
        rounding=1e-6,
    )


def _running_best(frames: Iterator[Any], index_dtype: Any) -> tuple[Any, Any]:
    """The maximum over the frames and the first frame that reaches it, in one pass of NumPy."""
    best = next(frames).copy()
    where = np.zeros(best.shape, index_dtype)
    for number, frame in enumerate(frames, 1):
        # Frame numbers only rise, so a maximum records the new one with no slow masked write.
        np.maximum(where, (frame > best) * index_dtype(number), out=where)
        np.maximum(best, frame, out=best)
    return best, where


FAMILIES = [ct_volume, pruning, hottest_days, depth_projection, cloud_free_median]
