"""Timing on a machine whose speed drifts: contenders take turns, and the best median counts."""

import ctypes
import statistics
import time
import timeit

import argpeak
from workloads import Form

# Long enough for the last library's threads to stop spinning.
PAUSE = 0.06
TURN = 0.05
SAMPLE = 200e-6

# glibc keeps freed memory, or the page faults of new results would be most of everyone's time.
for M_TRIM_OR_MMAP_THRESHOLD in (-1, -3):
    ctypes.CDLL(None).mallopt(M_TRIM_OR_MMAP_THRESHOLD, 1 << 30)


def has_better_than_avx2() -> bool:
    """If so, argpeak is timed a second time on AVX2, which more users have."""
    return "avx2" in argpeak.instruction_sets()[1:]


def median_seconds(form: Form, duration: float = TURN) -> float:
    timer = timeit.Timer(form)
    calls = 1
    while (sample := timer.timeit(calls)) < SAMPLE:
        calls *= 4
    samples = timer.repeat(max(min(int(duration / sample), 200), 3), calls)
    return statistics.median(samples) / calls


def fastest(forms: list[Form], keep: int = 1) -> list[Form]:
    if len(forms) <= keep:
        return forms
    time.sleep(PAUSE)
    return sorted(forms, key=lambda form: median_seconds(form, TURN / 5))[:keep]


def race(contenders: dict[str, list[Form]], rounds: int, turn: float = TURN) -> dict[str, float]:
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, forms in contenders.items():
            time.sleep(min(PAUSE, 3 * turn))
            best[name] = min(best[name], *(median_seconds(form, turn) for form in forms))
    return best
