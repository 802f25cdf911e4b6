"""Times single calls between other work, and runs of calls while other programs hold the cores."""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from statistics import geometric_mean, median

import numpy as np

import argpeak
import timing
from pages import FIGURES, replace_section
from workloads import Array

LENGTHS = [50257, 128256, 262144, 500000, 1000000]
BUSY_LENGTHS = [262144, 1000000, 8000000]
OTHER_SECONDS = 0.02
CALLS = 41
# A run on busy cores reads this much, which takes some dozens of time slices.
RUN_BYTES = 4e9


def logits(length: int) -> Array:
    return np.random.default_rng(length).standard_normal((1, length), np.float32)


def cold_seconds(argmax: Callable[[Array, int], object], x: Array, source: Array) -> float:
    """The other work sweeps the near caches on one thread, and ends by writing the input."""
    other = np.ones(3_000_000, np.float32)
    end = time.perf_counter() + OTHER_SECONDS
    while time.perf_counter() < end:
        np.negative(other, out=other)
    np.copyto(x, source)
    start = time.perf_counter()
    argmax(x, -1)
    return time.perf_counter() - start


def cold_table() -> list[str]:
    lines = [
        "| Logits; time in µs | Cold | NumPy | Times NumPy | Hot | NumPy | Times NumPy |",
        "| --- | ---: | ---: | ---: | ---: | ---: | ---: |",
    ]
    gains = []
    contenders: dict[str, Callable[[Array, int], object]] = {
        "ours": argpeak.argmax,
        "theirs": np.ndarray.argmax,
    }
    for length in LENGTHS:
        x, source = logits(length), logits(length)
        turns = [
            [cold_seconds(one, x, source) for one in contenders.values()] for _ in range(CALLS)
        ]
        cold = [median(times) for times in zip(*turns, strict=True)]
        hot = timing.race({name: [partial(one, x, -1)] for name, one in contenders.items()}, 3)
        cells = [
            f"{ours * 1e6:.1f} | {theirs * 1e6:.1f} | {theirs / ours:.2f}"
            for ours, theirs in (cold, hot.values())
        ]
        lines.append(f"| {length} | {' | '.join(cells)} |")
        gains.append(cold[1] / cold[0])
    return [f"Cold, argpeak is **{geometric_mean(gains):.2f} times** as fast as NumPy.\n", *lines]


@contextmanager
def busy_programs(count: int) -> Iterator[None]:
    programs = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        time.sleep(0.2)
        yield
    finally:
        for program in programs:
            program.kill()
            program.wait()


def run_seconds(x: Array, threads: int) -> float:
    argpeak.set_num_threads(threads)
    time.sleep(timing.PAUSE)
    start = time.perf_counter()
    for _ in range(int(RUN_BYTES / x.nbytes)):
        argpeak.argmax(x, -1)
    seconds = time.perf_counter() - start
    argpeak.set_num_threads(0)
    return seconds


def busy_table() -> list[str]:
    cores = argpeak.get_num_threads()
    lines = [
        f"| Busy programs; time over one thread's | {' | '.join(map(str, BUSY_LENGTHS))} logits |",
        "| --- |" + " ---: |" * len(BUSY_LENGTHS),
    ]
    for count in sorted({0, cores // 2, cores, 2 * cores}):
        with busy_programs(count):
            ratios = [
                median(run_seconds(x, 0) / run_seconds(x, 1) for _ in range(3))
                for x in map(logits, BUSY_LENGTHS)
            ]
        lines.append(f"| {count} | {' | '.join(f'{ratio:.2f}' for ratio in ratios)} |")
    return lines


if __name__ == "__main__":
    parser = argparse.ArgumentParser("scripts/bench --cold", description=__doc__)
    parser.add_argument("--write-docs", action="store_true", help="update docs/figures.md")
    options = parser.parse_args()
    text = "\n".join([*cold_table(), "", *busy_table()])
    print(text)
    if options.write_docs:
        replace_section(FIGURES, "cold", text)
