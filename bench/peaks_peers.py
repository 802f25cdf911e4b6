"""Each peer's ways of finding the local maxima of the last two axes, best first."""

from functools import partial
from typing import Any

import numpy as np
import scipy.ndimage
import skimage.feature
import torch

from frameworks import to_torch
from workloads import Form, Workload

GENERAL = ["PyTorch", "scikit-image"]


def _torch(x: Any, kernels: list[list[int]], workload: Workload) -> Any:
    pooled = x
    for kernel in kernels:
        pooled = torch.nn.functional.max_pool2d(pooled, kernel, 1, [taps // 2 for taps in kernel])
    if "k" in workload.args:
        values, places = (x * (pooled == x)).flatten().topk(workload.args["k"])
        return values, torch.stack(torch.unravel_index(places, workload.x.shape), 1)
    is_peak = ((pooled == x) & (x >= workload.args["threshold"])).view(workload.shape)
    coordinates = is_peak.nonzero()
    values, order = x.view(workload.shape)[coordinates.unbind(1)].sort(descending=True, stable=True)
    return values, coordinates[order]


def _scikit_image(workload: Workload) -> Any:
    x, args = workload.x, workload.args
    coordinates = skimage.feature.peak_local_max(
        x,
        footprint=np.ones([1] * (x.ndim - 2) + args["window"], bool),
        threshold_abs=args.get("threshold"),
        num_peaks=args.get("k", np.inf),
        exclude_border=False,
    )
    return x[tuple(coordinates.T)], coordinates


def peers(workload: Workload) -> dict[str, list[Form]]:
    height, width = workload.args["window"]
    x = to_torch(workload.x).reshape(1, -1, *workload.x.shape[-2:])
    return {
        "PyTorch": [
            partial(_torch, x.contiguous(memory_format=memory_format), kernels, workload)
            for memory_format in (torch.contiguous_format, torch.channels_last)
            for kernels in ([[height, width]], [[height, 1], [1, width]])
        ],
        "scikit-image": [partial(_scikit_image, workload)],
    }


def expected(workload: Workload) -> Any:
    """For noise, where no two neighbours are equal."""
    x, args = workload.x, workload.args
    pooled = scipy.ndimage.maximum_filter(x, args["window"], axes=(-2, -1))
    is_peak = (pooled == x) & (x >= args.get("threshold", -np.inf))
    order = np.argsort(-x[is_peak], kind="stable")[: args.get("k")]
    return [x[is_peak][order], np.argwhere(is_peak)[order]]
