"""Each form of a call beside its plain twin: the same operation on the same bytes, without the
groups, the mask or the container. A form that takes many times as long has missed a quick path."""

import timeit
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

import argpeak
from workloads import Array, Form

LENGTH = 4_000_000

# Each takes x and options, and works along the last axis.
OPERATIONS: dict[str, Callable[..., Any]] = {
    "max": partial(argpeak.max, axis=-1),
    "argmax": partial(argpeak.argmax, axis=-1),
    "topk": partial(argpeak.topk, k=2),
    "topk_mask": partial(argpeak.topk_mask, k=2, axis=-1),
    "median": partial(argpeak.median, axis=-1),
}


def _forms(call: Callable[..., Any], x: Array, rng: np.random.Generator) -> dict[str, Any]:
    """For each form, the call and its twin. Groups have as twins rows of their average length."""
    allowed = rng.random(LENGTH) < 0.8
    fours, thousands = x.reshape(-1, 4), x.reshape(-1, 4000)
    bounds = argpeak.Offsets(np.sort(rng.integers(0, LENGTH, 1000)))
    labels = argpeak.Labels(rng.integers(0, 1000, LENGTH), 1000)
    return {
        "`Blocks(4)`": (partial(call, x, over=argpeak.Blocks(4)), partial(call, fours)),
        "1,000 `Offsets`": (partial(call, x, over=bounds), partial(call, thousands)),
        "1,000 `Labels`": (partial(call, x, over=labels), partial(call, thousands)),
        "`where`": (partial(call, x, where=allowed), partial(call, x)),
        "`where`, rows of 4": (
            partial(call, fours, where=allowed.reshape(-1, 4)),
            partial(call, fours),
        ),
        "A masked array": (partial(call, np.ma.array(x, mask=~allowed)), partial(call, x)),
        "A pandas Series": (partial(call, pd.Series(x)), partial(call, x)),
    }


def _seconds(call: Form) -> float:
    return min(timeit.repeat(call, number=1, repeat=7))


def table_of_twins(rng: np.random.Generator) -> Iterator[str]:
    x = rng.standard_normal(LENGTH, np.float32)
    columns = [
        {
            name: _seconds(form) / _seconds(twin)
            for name, (form, twin) in _forms(call, x, rng).items()
        }
        for call in OPERATIONS.values()
    ]
    yield f"| Times as long as the plain twin | {' | '.join(f'`{name}`' for name in OPERATIONS)} |"
    yield "|---|" + "---:|" * len(OPERATIONS)
    for name in columns[0]:
        yield f"| {name} | {' | '.join(f'{column[name]:.1f}' for column in columns)} |"
    rows = LENGTH // 10
    sparse = scipy.sparse.csr_array(
        (x, np.arange(LENGTH) % 10 * 7, np.arange(rows + 1) * 10), shape=(rows, 70)
    )
    ratio = _seconds(partial(argpeak.max, sparse)) / _seconds(partial(argpeak.max, x))
    yield f"| A whole CSR array | {ratio:.1f} |" + " |" * (len(OPERATIONS) - 1)
