"""Times local_maxima on its worst inputs, and on ten times as many elements."""

import argparse
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import argpeak
import timing
from pages import FIGURES, replace_section
from workloads import Array

SIZES = (1_000_000, 10_000_000)


def plateau(size: int) -> Array:
    image = np.ones([math.isqrt(size)] * 2, np.uint8)
    image[0, 0] = 0
    return image


def spiral(size: int) -> Array:
    side = math.isqrt(size)
    image = np.zeros((side, side), np.uint8)
    for low in range(0, side // 2 - 2, 2):
        high = side - 1 - low
        image[low, max(low - 2, 0) : high] = image[low:high, high] = 1
        image[high, low : high + 1] = image[low + 2 : high, low] = 1
    return image


def sawtooth(size: int) -> Array:
    return np.arange(size) + np.arange(size) % 2 * 5.0


def noise(size: int, rank: int) -> Array:
    return np.random.default_rng(0).random([round(size ** (1 / rank))] * rank, np.float32)


JOBS: dict[str, tuple[Callable[[int], Array], dict[str, Any]]] = {
    "One plateau": (plateau, {}),
    "A spiral plateau": (spiral, {}),
    "A rising sawtooth, `prominence=1`": (sawtooth, {"prominence": 1}),
    "A rising sawtooth, `distance=3`": (sawtooth, {"distance": 3}),
    "A noisy signal, `distance=10**9`": (partial(noise, rank=1), {"distance": 10**9}),
    "A noisy image, `distance=300`": (partial(noise, rank=2), {"distance": 300}),
}


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench --scaling", description=__doc__)
    parser.add_argument("--write-docs", action="store_true", help="update docs/figures.md")
    options = parser.parse_args()
    lines = ["| ns for each element | 1 million | 10 million |", "|---|---:|---:|"]
    for name, (make, filters) in JOBS.items():
        forms = [partial(argpeak.local_maxima, make(size), **filters) for size in SIZES]
        each = [timing.median_seconds(form) / size for form, size in zip(forms, SIZES, strict=True)]
        lines.append(f"| {name} | {each[0] * 1e9:.1f} | {each[1] * 1e9:.1f} |")
    print(table := "\n".join(lines))
    if options.write_docs:
        replace_section(FIGURES, "scaling", table)


if __name__ == "__main__":
    main()
