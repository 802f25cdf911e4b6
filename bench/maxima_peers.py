"""SciPy's and scikit-image's ways of finding local maxima."""

from functools import partial
from typing import Any

import numpy as np
import scipy.ndimage
import scipy.signal
import skimage.morphology

from workloads import Array, Form, Workload

GENERAL = ["SciPy", "scikit-image"]


def _of_signal(x: Array, args: dict[str, Any]) -> Array:
    filters = {name: args.get(name) for name in ("distance", "prominence")}
    return scipy.signal.find_peaks(x, args.get("threshold"), **filters)[0]


def peers(workload: Workload) -> dict[str, list[Form]]:
    """They stop at places, or at a mask of whole plateaus, so their results are marked."""
    x, args = workload.x, workload.args
    if "axis" in args:
        return {"SciPy": [lambda: np.concatenate([_of_signal(row, args) for row in x])]}
    if x.ndim == 1:
        return {"SciPy": [partial(_of_signal, x, args)]}
    return {"scikit-image": [partial(skimage.morphology.local_maxima, x)]}


def _centres(x: Array) -> Array:
    labels, _ = scipy.ndimage.label(skimage.morphology.local_maxima(x), np.ones((3, 3)))
    members = np.argwhere(labels)
    own = labels[tuple(members.T)]
    counts = np.bincount(own)[own]
    sums = np.stack([np.bincount(own, along)[own].astype(np.int64) for along in members.T], 1)
    order = np.lexsort((((members * counts[:, None] - sums) ** 2).sum(1), own))
    return members[np.sort(order[np.unique(own[order], return_index=True)[1]])]


def expected(workload: Workload) -> Any:
    x, args = workload.x, workload.args
    if "axis" in args:
        places = np.array([(i, at) for i, row in enumerate(x) for at in _of_signal(row, args)])
    else:
        places = _of_signal(x, args)[:, None] if x.ndim == 1 else _centres(x)
    return [x[tuple(places.T)], places]
