"""Timing on a machine whose speed drifts: contenders take turns, and the best median counts."""

import statistics
import time
import timeit

from workloads import Form

# Long enough for the last library's threads to stop spinning.
PAUSE = 0.06
TURN = 0.05
SAMPLE = 200e-6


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


def race(contenders: dict[str, list[Form]], rounds: int) -> dict[str, float]:
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, forms in contenders.items():
            time.sleep(PAUSE)
            best[name] = min(best[name], *map(median_seconds, forms))
    return best
