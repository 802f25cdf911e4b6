"""Hunts cliffs: random calls of every operation, with extreme shapes and windows, ranked by their
time and peak memory for each byte that they read and write. It also times each form of a call, such
as one with groups, a mask or a container, beside its plain twin on the same bytes."""

import argparse
import math
import timeit
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any, NamedTuple

import numpy as np

import argpeak
from memory import peak_bytes
from pages import FIGURES, replace_section
from twins import table_of_twins
from workloads import Array

ELEMENTS = 1 << 21


class Draw:
    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)

    def among(self, *choices: Any) -> Any:
        return choices[self.rng.integers(len(choices))]

    def up_to(self, most: int) -> int:
        """Either end, or anything between on a logarithmic scale."""
        return int(self.among(1, most, most ** self.rng.random(), most ** self.rng.random()))

    def array(self, rank: int, dtypes: tuple[str, ...] = ("u1", "i2", "f4", "f8")) -> Array:
        shape: list[int] = []
        while len(shape) < rank - 1:
            shape.append(self.up_to(ELEMENTS // math.prod(shape)))
        shape = self.rng.permutation([*shape, ELEMENTS // math.prod(shape)]).tolist()
        return (200 * self.rng.random(shape)).astype(self.among(*dtypes), self.among(*"CCF"))

    def over(self, length: int) -> Any:
        n, integers = self.up_to(length), self.rng.integers
        starts = np.sort(integers(0, length, n))
        return self.among(
            argpeak.Blocks(n),
            argpeak.Offsets(np.r_[starts, length]),
            argpeak.Labels(integers(0, n, length)),
            argpeak.Ranges(starts, np.minimum(starts + self.up_to(length), length)),
            argpeak.Rolling(n),
            argpeak.Running(),
        )


def reduction(draw: Draw) -> "partial[Any]":
    x, axis = draw.array(3), draw.among(0, 1, 2, (0, 2), None)
    where = draw.among(None, None, np.asarray(x < 20, order=draw.among(*"CF")))
    return partial(draw.among(argpeak.argmax, argpeak.minmax), x, axis, where=where)


def sets(draw: Draw) -> "partial[Any]":
    x, axis = draw.array(2), draw.among(0, 1)
    return partial(draw.among(argpeak.argmax, argpeak.max), x, axis, over=draw.over(x.shape[axis]))


def selection(draw: Draw) -> "partial[Any]":
    x, axis = draw.array(2), draw.among(0, 1)
    function = draw.among(argpeak.topk, argpeak.kth, argpeak.topk_mask, argpeak.quantile)
    if function is argpeak.quantile:
        return partial(function, x, draw.rng.random(), axis)
    return partial(function, x, draw.up_to(x.shape[axis]), axis)


def pooling(draw: Draw) -> "partial[Any]":
    x, layout = draw.array(3), draw.among("channels_first", "channels_last")
    sizes = [draw.up_to(n) for n in (x.shape[1:] if layout == "channels_first" else x.shape[:2])]
    options = {"layout": layout, "return_indices": draw.among(False, True)}
    if draw.among(False, False, True):
        return partial(argpeak.adaptive_max_pool, x, sizes, **options)
    return partial(argpeak.max_pool, x, sizes, draw.among(None, 1), **options)


def peaks(draw: Draw) -> "partial[Any]":
    x = draw.array(2)
    if draw.among(False, True):
        return partial(argpeak.local_maxima, x, draw.among(0, 1, None))
    return partial(argpeak.find_peaks, x, [draw.up_to(n) | 1 for n in x.shape])


def logits(draw: Draw) -> "partial[Any]":
    x, axis = draw.array(2, ("f2", "f4")), draw.among(0, 1)
    if draw.among(False, True):
        return partial(argpeak.most_likely, x, axis)
    return partial(argpeak.sample, x, axis, top_p=0.9)


def resizing(draw: Draw) -> "partial[Any]":
    x = draw.array(3, ("f2", "f4"))
    while len(x) == 1:  # A single channel is refused.
        x = draw.array(3, ("f2", "f4"))
    return partial(argpeak.argmax_resized, x, [draw.up_to(2 * n) for n in x.shape[1:]])


FAMILIES: list[Callable[[Draw], "partial[Any]"]] = [
    reduction,
    sets,
    selection,
    pooling,
    peaks,
    logits,
    resizing,
]


class Cost(NamedTuple):
    # For each byte that is read or written.
    nanoseconds: float
    memory: float
    call: str


def described(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{list(value.shape)}{'' if value.flags.c_contiguous else ' F'}"
    if hasattr(value, "__dataclass_fields__"):
        return f"{type(value).__name__}({', '.join(map(described, vars(value).values()))})"
    return repr(value)


def measure(call: "partial[Any]") -> Cost:
    found = call()
    lists = getattr(call.keywords.get("over"), "__dict__", {}).values()
    arrays = [
        call.args[0],
        *call.keywords.values(),
        *lists,
        *(found if isinstance(found, tuple) else [found]),
    ]
    size = sum(getattr(one, "nbytes", 0) for one in arrays)
    words = [
        *map(described, call.args),
        *(f"{name}={described(one)}" for name, one in call.keywords.items() if one is not None),
    ]
    seconds = min(timeit.repeat(call, number=1, repeat=3))
    return Cost(
        1e9 * seconds / size, peak_bytes(call) / size, f"{call.func.__name__}({', '.join(words)})"
    )


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench --cliffs", description=__doc__)
    parser.add_argument("--jobs", type=int, default=60, help="in each family")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--write-docs", action="store_true", help="update docs/figures.md")
    options = parser.parse_args()
    lines = [
        f"{options.jobs} calls a row, seed {options.seed}.\n",
        "| Family | Median ns a byte | Over 20 times that | The slowest | Times the median "
        "| Most memory, in bytes a byte |",
        "|---|---:|---:|---|---:|---:|",
    ]
    draw = Draw(options.seed)
    for family in FAMILIES:
        costs = sorted((measure(family(draw)) for _ in range(options.jobs)), reverse=True)
        usual = median(cost.nanoseconds for cost in costs)
        cliffs = [cost for cost in costs if cost.nanoseconds > 20 * usual]
        for cost in costs:
            if cost in cliffs or cost.memory > 3:
                print(
                    f"{cost.nanoseconds / usual:5.0f} times the median, memory {cost.memory:4.1f}:",
                    cost.call,
                    flush=True,
                )
        worst, most = costs[0], max(cost.memory for cost in costs)
        lines.append(
            f"| {family.__name__} | {usual:.2f} | {len(cliffs)} | `{worst.call}` "
            f"| {worst.nanoseconds / usual:.0f} | {most:.1f} |"
        )
    print(text := "\n".join([*lines, "", *table_of_twins(draw.rng)]))
    if options.write_docs:
        replace_section(FIGURES, "cliffs", text)


if __name__ == "__main__":
    main()
