"""Checks and times one workload."""

import itertools
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import memory_limit
import numpy as np

import argpeak
import timing
from frameworks import CORES, to_numpy
from workloads import Array, Form, Workload

OURS = "argpeak"
AVX2 = "argpeak, AVX2"
LIMIT = "limit"
# Into given outputs, with indices that count within the window: what kernel libraries do.
SAME_WORK = "argpeak, same work"
UNMASKED = "argpeak, no mask"


@dataclass(frozen=True)
class Row:
    name: str
    seconds: dict[str, float]
    # The peers whose answer is not the reference's.
    differing: set[str]


def agrees(result: Any, expected: Any, *, in_full: bool = True) -> bool:
    pairs = zip(to_numpy(result), to_numpy(expected), strict=in_full)
    return all(np.array_equal(a, b, equal_nan=True) for a, b in pairs)


# argpeak's call, and the arrays that it reads.
Own: TypeAlias = tuple[Form, Sequence[Array]]


def plain_call(workload: Workload) -> Own:
    return partial(getattr(argpeak, workload.op), workload.x, **workload.args), [workload.x]


def limit_forms(inputs: Sequence[Array], result: Any, *, is_thorough: bool = True) -> list[Form]:
    """The fastest ways to read as many bytes as the inputs have, and write those of the result."""
    source = np.ones(sum(array.nbytes for array in inputs), np.uint8)
    output = np.ones(
        sum(part.nbytes for part in (result if isinstance(result, tuple) else [result])), np.uint8
    )
    buffers = (source.ctypes.data, source.nbytes, output.ctypes.data, output.nbytes)
    methods = itertools.product({1, CORES}, (1, 4, 8), (0, 1024, 4096), (False, True))
    if not is_thorough:
        methods = itertools.product([CORES], (1, 4), [1024], [False])
    _kept_alive[:] = [source, output]
    return timing.fastest([memory_limit.prepare(*buffers, *method) for method in methods], keep=3)


# The limit's forms hold only addresses.
_kept_alive: list[object] = []


def supported(peer: str, forms: list[Form], verbose: bool) -> list[Form]:
    working = []
    for form in forms:
        try:
            form()
            working.append(form)
        except Exception as error:  # Each peer has its own error for a type or axis that it lacks.
            if verbose:
                print(f"  {peer} cannot: {str(error).splitlines()[0][:150]}", file=sys.stderr)
    return working


def _on(instruction_set: str, measure: Callable[[], float]) -> float:
    previous = argpeak.get_instruction_set()
    argpeak.set_instruction_set(instruction_set)
    try:
        return measure()
    finally:
        argpeak.set_instruction_set(previous)


def measure(
    workload: Workload,
    own: Own,
    expected: Any,
    peers: dict[str, list[Form]],
    rounds: int,
    verbose: bool,
) -> Row:
    ours, inputs = own
    if not agrees(ours(), expected):
        raise SystemExit(f"{workload.name}: argpeak's answer is wrong")
    contenders = {OURS: [ours], LIMIT: limit_forms(inputs, ours())}
    differing = set()
    for peer, forms in peers.items():
        if working := timing.fastest(supported(peer, forms, verbose)):
            contenders[peer] = working
            if peer != UNMASKED and not agrees(working[0](), expected, in_full=False):
                differing.add(peer)
    seconds = timing.race(contenders, rounds)
    if timing.has_better_than_avx2():
        seconds[AVX2] = _on("avx2", lambda: timing.race({AVX2: [ours]}, rounds)[AVX2])
    return Row(workload.name, seconds, differing)
