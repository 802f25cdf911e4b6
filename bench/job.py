"""What `scripts/bench --jobs` compares, and how it checks and times one comparison."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from memory import peak_bytes

# The ways to write a job, each under the words that the manual shows for it.
Spellings = Mapping[str, Callable[..., Any]]

_FEWEST_TURNS, _MOST_TURNS, _SECONDS_FOR_A_JOB = 3, 15, 8
# A spelling that takes this many times as long as its side's quickest cannot win by more turns.
_HOPELESS = 2


@dataclass(frozen=True)
class Job:
    name: str
    # Everything that the gain depends on, in a few words.
    conditions: str
    before: Spellings
    after: Spellings
    # The share of an answer's elements that may differ, where rounding or a tie decides them.
    share_that_may_differ: float = 0
    # How far apart two floats may be and still count as the same, relative to the largest.
    rounding: float = 0
    # A job that draws random numbers is checked with these options, which leave it no choice.
    options_for_checking: Mapping[str, Any] = field(default_factory=dict)


class Timing(NamedTuple):
    spelling: str
    seconds: float
    peak_bytes: int


class Result(NamedTuple):
    name: str
    conditions: str
    # Each side's timings, the quickest first.
    before: list[Timing]
    after: list[Timing]

    @property
    def gain(self) -> float:
        return self.before[0].seconds / self.after[0].seconds


def measure(job: Job) -> Result:
    """Checks every spelling's answer, which also warms it up, and then lets them take turns."""
    _check_answers(job)
    spellings = {**job.before, **job.after}
    times: dict[str, list[float]] = {name: [] for name in spellings}

    def take_turn(name: str) -> None:
        start = time.perf_counter()
        spellings[name]()
        times[name].append(time.perf_counter() - start)

    deadline = time.perf_counter() + _SECONDS_FOR_A_JOB
    peaks = {name: peak_bytes(partial(take_turn, name)) for name in spellings}
    # Measuring memory empties the allocator's cache, which slows that turn, so it does not count.
    for own in times.values():
        own.clear()
    contenders = list(spellings)
    for turn in range(_MOST_TURNS):
        if turn >= _FEWEST_TURNS and time.perf_counter() > deadline:
            break
        for name in contenders:
            take_turn(name)
        contenders = [*_hopeful(job.before, times), *_hopeful(job.after, times)]

    def ranked(side: Spellings) -> list[Timing]:
        timings = [Timing(name, statistics.median(times[name]), peaks[name]) for name in side]
        return sorted(timings, key=lambda timing: timing.seconds)

    return Result(job.name, job.conditions, ranked(job.before), ranked(job.after))


def _hopeful(side: Spellings, times: Mapping[str, list[float]]) -> list[str]:
    quickest = min(min(times[name]) for name in side)
    return [name for name in side if min(times[name]) < _HOPELESS * quickest]


def _check_answers(job: Job) -> None:
    (first, reference), *others = [*job.before.items(), *job.after.items()]
    expected = np.asarray(reference(**job.options_for_checking))
    for name, spelling in others:
        found = np.asarray(spelling(**job.options_for_checking))
        if (
            found.shape != expected.shape
            or _differs(found, expected, job.rounding).mean() > job.share_that_may_differ
        ):
            raise SystemExit(f"{job.name}: {name} and {first} give different answers")


def _differs(found: Any, expected: Any, rounding: float) -> Any:
    if not rounding:
        return found != expected
    return ~np.isclose(found, expected, rtol=0, atol=rounding * np.abs(expected).max())
