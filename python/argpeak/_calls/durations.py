"""Reads a length of time exactly, from a timedelta, a pandas offset or text such as "1h30min"."""

import re
import sys
from contextlib import suppress
from datetime import timedelta
from fractions import Fraction
from typing import Any

import numpy as np

# The seconds in each of NumPy's units of time. Months and years have no fixed length.
_SECONDS = {"W": 604800, "D": 86400, "h": 3600, "m": 60, "s": 1} | {
    unit: Fraction(1, 1000**i) for i, unit in enumerate(["ms", "us", "ns", "ps", "fs", "as"], 1)
}
# How text may spell those units. A bare "m" is left out, because some libraries mean months by it.
_SPELLINGS = {
    "W": "W w week weeks",
    "D": "D d day days",
    "h": "h hr hrs hour hours",
    "m": "min mins minute minutes",
    "s": "s sec secs second seconds",
    "ms": "ms millisecond milliseconds",
    "us": "us microsecond microseconds",
    "ns": "ns nanosecond nanoseconds",
}
_SECONDS_BY_WORD = {
    word: _SECONDS[unit] for unit, words in _SPELLINGS.items() for word in words.split()
}
# A term takes all the letters after its count, so that no word is split into two units.
_TERM = r"([0-9]+(?:\.[0-9]+)?|\.[0-9]+) *([A-Za-z]+) *"


def is_duration(span: object) -> bool:
    """Whether the span is meant as a length of time, even if it is not a valid one."""
    return isinstance(span, str | timedelta | np.timedelta64) or _is_pandas_offset(span)


def seconds_in(span: Any) -> Fraction | None:
    """The span's length, or None if it is not a fixed length of time."""
    if isinstance(span, str):
        return _seconds_in_text(span.strip())
    if _is_pandas_offset(span):
        with suppress(ValueError):  # pandas raises it for offsets that vary, such as a month.
            return Fraction(span.nanos, 10**9)
    # pandas' Timedelta has nanoseconds, which Python's timedelta lacks.
    span = span.to_timedelta64() if hasattr(span, "to_timedelta64") else span
    if isinstance(span, timedelta):
        return Fraction(span // timedelta(microseconds=1), 10**6)
    if isinstance(span, np.timedelta64) and not np.isnat(span):
        unit, count = np.datetime_data(span.dtype)
        if unit in _SECONDS:
            return Fraction(int(span.astype(np.int64)) * count * _SECONDS[unit])
    return None


def _is_pandas_offset(span: object) -> bool:
    return isinstance(span, getattr(sys.modules.get("pandas.tseries.offsets"), "BaseOffset", ()))


def _seconds_in_text(text: str) -> Fraction | None:
    if text in _SECONDS_BY_WORD:
        return Fraction(_SECONDS_BY_WORD[text])
    terms = re.findall(_TERM, text) if re.fullmatch(f"(?:{_TERM})+", text) else []
    if not terms or any(word not in _SECONDS_BY_WORD for _, word in terms):
        return None
    return sum((Fraction(count) * _SECONDS_BY_WORD[word] for count, word in terms), Fraction())
