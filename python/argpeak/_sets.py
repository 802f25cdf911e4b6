"""The ways to cut one axis into sets, each of which gets a result."""

from dataclasses import dataclass
from typing import SupportsIndex, TypeAlias

import numpy as np

from argpeak._libraries import library_of
from argpeak._types import Array


@dataclass(frozen=True)
class Blocks:
    """Set i is [i n, (i + 1) n). The last may be shorter."""

    n: SupportsIndex


@dataclass(frozen=True, eq=False)
class Offsets:
    """Set i is [bounds[i], bounds[i + 1]), as with CSR's indptr. The bounds never fall."""

    bounds: Array


@dataclass(frozen=True, eq=False)
class Labels:
    """Set i is the positions labelled i, for i below count: by default the largest label + 1.

    A negative label is in no set.
    """

    labels: Array
    count: SupportsIndex | None = None


@dataclass(frozen=True)
class Rolling:
    """Set i is [i - n + 1, i] or, centred, [i - n // 2, i + (n - 1) // 2], cut off at the ends."""

    n: SupportsIndex
    center: bool = False


@dataclass(frozen=True)
class Running:
    """Set i is [0, i]."""


Over: TypeAlias = Blocks | Offsets | Labels | Rolling | Running | None


def native_form(over: object) -> tuple[object, ...] | None:
    """The form's place in C++'s Over, and its fields."""
    match over:
        case None:
            return None
        case Blocks(n):
            return (1, n)
        case Offsets(bounds):
            return (2, _integers("bounds", bounds))
        case Labels(labels, count):
            return (3, _integers("labels", labels), count)
        case Rolling(n, center):
            return (4, n, center)
        case Running():
            return (5,)
    raise ValueError(
        "over must be None, Blocks(n), Offsets(bounds), Labels(labels), Rolling(n) or Running(), "
        f"not {over.__name__ if isinstance(over, type) else type(over).__name__}"
    )


def _integers(name: str, integers: Array) -> object:
    if isinstance(integers, list | tuple) and not integers:  # NumPy would make floats of it.
        return np.empty(0, np.int64)
    return library_of(integers).read(name, integers)
