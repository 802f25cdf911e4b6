"""Times find_peaks on seeded random jobs, with the same values in both layouts."""

import argparse
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import geometric_mean
from typing import Any, TypeVar

import numpy as np

import argpeak
import timing
from pages import PERFORMANCE, replace_section
from workloads import Array, Form

T = TypeVar("T")
SLOW = 1.5
TURN = 0.01
CHANNELS = [2, 3, 4, 8, 17, 21, 32, 64, 80, 133, 256]
TYPES = ["float32"] * 4 + ["float64", "float16", "uint16"]
# By the number of spatial axes.
WINDOWS = {1: [3, 5, 9, 31, 101, 1001], 2: [3, 3, 5, 7, 9, 15, 31, 63], 3: [3, 5, 9]}
SELECTIONS: dict[str, dict[str, Any]] = {
    "The best 100 of a sample": {"k": 100, "per": "sample"},
    "The best 5 of a plane": {"k": 5},
    "Above 3 sigma": {"threshold": 1300},
    "Above 2 sigma": {"threshold": 1200},
    "Above the mean": {"threshold": 1000},
    "Every peak of a plane": {},
    "Every peak of a sample": {"per": "sample"},
}


@dataclass(frozen=True)
class Job:
    planar: Array
    window: list[int]
    options: dict[str, Any]
    is_blurred: bool = False

    def forms(self) -> dict[str, list[Form]]:
        find = partial(argpeak.find_peaks, window=self.window, **self.options)
        interleaved = np.moveaxis(self.planar, 1, -1).copy()
        return {
            "first": [partial(find, self.planar)],
            "last": [partial(find, interleaved, layout="channels_last")],
        }

    def __str__(self) -> str:
        values = f"{'blurred ' * self.is_blurred}{self.planar.dtype}{self.planar.shape}"
        return f"{values} window {self.window[0]} {self.options}"


def random_job(rng: np.random.Generator, options: dict[str, Any]) -> Job:
    def among(choices: Sequence[T]) -> T:
        return choices[int(rng.integers(len(choices)))]

    rank, channels, batch = among([1, 2, 2, 2, 2, 3]), among(CHANNELS), among([1, 1, 4])
    side = round((2 ** rng.uniform(19, 22) / channels / batch) ** (1 / rank))
    values = rng.normal(size=(batch, channels, *[side] * rank))
    blurs = among([0, 8])
    for axis in list(range(2, 2 + rank)) * blurs:
        values += np.roll(values, 1, axis)
    values = 1000 + 100 * values / values.std()
    return Job(values.astype(among(TYPES)), [among(WINDOWS[rank])] * rank, options, blurs > 0)


def slowdown(job: Job) -> float:
    """Over SLOW only if it is so three times running."""
    forms, ratio = job.forms(), math.inf
    for _ in range(3):
        if ratio > SLOW:
            times = timing.race(forms, 2, TURN)
            ratio = min(ratio, times["last"] / times["first"])
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench --layouts", description=__doc__)
    parser.add_argument("--jobs", type=int, default=50, help="in each row")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--write-docs", action="store_true", help="update docs/performance.md")
    chosen = parser.parse_args()
    rng = np.random.default_rng(chosen.seed)
    lines = [
        f"{chosen.jobs} jobs a row, seed {chosen.seed}, on {argpeak.get_instruction_set()}.\n",
        f"| Channels last over planar | Mean | Highest | Jobs over {SLOW} |",
        "| --- | ---: | ---: | ---: |",
    ]
    for name, options in SELECTIONS.items():
        ratios = []
        for _ in range(chosen.jobs):
            ratios.append(slowdown(job := random_job(rng, options)))
            if ratios[-1] > SLOW:
                print(f"{ratios[-1]:.2f} times: {job}", flush=True)
        slow = sum(ratio > SLOW for ratio in ratios)
        lines.append(f"| {name} | {geometric_mean(ratios):.2f} | {max(ratios):.2f} | {slow} |")
    print(table := "\n".join(lines))
    if chosen.write_docs:
        replace_section(PERFORMANCE, "layouts", table)


if __name__ == "__main__":
    main()
