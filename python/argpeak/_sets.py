"""The ways to cut one axis into sets, each of which gets a result."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import SupportsIndex, TypeAlias

import numpy as np

from argpeak._types import Array


@dataclass(frozen=True)
class Blocks:
    """Set i is [i n, (i + 1) n). The last may be shorter."""

    n: SupportsIndex


@dataclass(frozen=True, eq=False)
class Offsets:
    """Set i is [bounds[i], bounds[i + 1]), as with CSR's indptr. The bounds never fall.

    m sets take m + 1 bounds. The starts that np.maximum.reduceat takes lack the last one: append
    the axis's length to them.
    """

    bounds: Array


@dataclass(frozen=True, eq=False)
class Labels:
    """Set i is the positions labelled i, for i below count: by default the largest label + 1.

    Labels are integers, as from pd.factorize. A negative one is in no set.
    """

    labels: Array
    count: SupportsIndex | None = None


@dataclass(frozen=True)
class Rolling:
    """Set i is [i - n + 1, i] or, centred, [i - n // 2, i + (n - 1) // 2], cut off at the ends.

    With `on`, which has a time for each position, n is a span such as "30D" or a timedelta. Set i
    is then the positions up to i whose time is above on[i] - n. Both may also be plain numbers.
    """

    n: SupportsIndex | float | str | timedelta | np.timedelta64
    center: bool = False
    on: Array = field(default=None, kw_only=True)


@dataclass(frozen=True, eq=False)
class Ranges:
    """Set i is [starts[i], stops[i]). Sets may overlap, but neither array may fall."""

    starts: Array
    stops: Array


@dataclass(frozen=True)
class Running:
    """Set i is [0, i]."""


Over: TypeAlias = Blocks | Offsets | Labels | Ranges | Rolling | Running | None
