"""Converts rolling windows of time into ranges of positions, which the C++ code can reduce.

Rolling(span, on=times) asks for a window at each position i. It holds element i and the earlier
elements whose time is after times[i] - span. For example, a span of 2 on the times [0, 1, 5] gives
Ranges(starts=[0, 0, 2], stops=[1, 2, 3]).
"""

import math
import numbers
from fractions import Fraction
from typing import Any

import numpy as np

from argpeak import _native
from argpeak._arrays.columns import whole
from argpeak._arrays.operand import Operand
from argpeak._calls.durations import seconds_in
from argpeak._sets import Ranges, Rolling
from argpeak._types import Array


def ranges_of(rolling: Rolling, on: Operand, length: int | None) -> Ranges:
    if rolling.center:
        raise ValueError(
            "Rolling with on ends each window at its own time, so center must be False"
        )
    on.refuse_unit("on")
    times = _array_of(on, length)
    if times.dtype.kind in "mM":
        if np.datetime_data(times.dtype)[0] in "YM" and times.dtype.kind == "M":
            times = times.astype("M8[D]")
        span: Any = _seconds_in(rolling.n) / _seconds_in(
            np.ones((), times.dtype.str.replace("M", "m", 1))[()]
        )
    else:
        span = rolling.n
        if not isinstance(span, numbers.Real) or isinstance(span, np.timedelta64):
            raise ValueError(f"on holds numbers, so Rolling's span must be one too, not {span!r}")
    if not span > 0:
        raise ValueError(f"Rolling's span is {rolling.n!r}, but must be above 0")

    starts = np.empty(len(times), np.int64)
    if times.dtype.kind == "f":
        fault = _native.find_starts(np.require(times, np.float64, ["C", "A"]), float(span), starts)
    else:
        fault = _native.find_starts(_ticks_of(times), math.ceil(min(span, 2**64 - 1)), starts)
    # find_starts() returns the position of the first time that is NaN or less than the one before,
    # or -1. It sees NaT as the lowest int64, so it catches a NaT after any valid time, but not one
    # at position 0. That case is checked here: only NaT and NaN differ from themselves.
    if len(times) and times[0] != times[0]:
        fault = 0
    if fault >= 0 and times[fault] != times[fault]:
        raise _missing_error(fault)
    if fault >= 0:
        raise ValueError(
            f"on falls at position {fault}, from {times[fault - 1]} to {times[fault]}. "
            "Sort the data by time first"
        )
    return Ranges(starts, np.arange(1, len(times) + 1, dtype=np.min_scalar_type(len(times) + 1)))


def _array_of(on: Operand, length: int | None) -> Array:
    times = np.asanyarray(whole(on.data))
    if times.dtype.kind not in "iufmM":
        raise TypeError(f"on has dtype {times.dtype}, but must hold NumPy's times, or numbers")
    if times.ndim != 1 or length not in (None, len(times)):
        raise ValueError(
            f"on has shape {times.shape}, but must have one time for each of the {length} "
            "positions along the axis"
        )
    if np.ma.is_masked(times):
        raise _missing_error(int(np.ma.getmaskarray(times).argmax()))
    return np.asarray(times)


def _missing_error(position: int) -> ValueError:
    return ValueError(f"on has no time at position {position}. Drop such positions first")


def _ticks_of(times: Array) -> Array:
    """Converts times or integers to int64, keeping their order and the differences between them.

    For uint64, flipping the top bit subtracts 2**63 from every value, so that all fit.
    """
    if times.dtype == np.uint64:
        times = times ^ np.uint64(1 << 63)
    return np.require(times.view(np.int64) if times.itemsize == 8 else times, np.int64, ["C", "A"])


def _seconds_in(span: Any) -> Fraction:
    if (seconds := seconds_in(span)) is None:
        raise ValueError(
            f"on holds times, so Rolling's span must be a fixed length of time, not {span!r}: a "
            "timedelta, a fixed offset of pandas, or text such as '30D' or '1h30min', in W, D, h, "
            "min, s, ms, us or ns"
        )
    return seconds
