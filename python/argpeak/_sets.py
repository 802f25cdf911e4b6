"""The ways to cut one axis into sets, each of which gets a result."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import SupportsIndex, TypeAlias

import numpy as np

from argpeak._ops.docs import documented
from argpeak._types import Array


@documented
@dataclass(frozen=True)
class Blocks:
    """Set i is [i n, (i + 1) n). The last may be shorter.

    n               The length of a block.

    >>> argpeak.max([4, 9, 2, 7, 1], over=argpeak.Blocks(2))
    array([9, 7, 1])
    """

    n: SupportsIndex


@documented
@dataclass(frozen=True, eq=False)
class Offsets:
    """Set i is [bounds[i], bounds[i + 1]), as with CSR's indptr. The bounds never fall.

    m sets take m + 1 bounds. The starts that np.maximum.reduceat takes lack the last one: append
    the axis's length to them.

    bounds          1-D integers on the host. What lies outside them is in no set.

    >>> argpeak.max([4, 9, 2, 7, 1], over=argpeak.Offsets([0, 2, 5]))
    array([9, 7])
    """

    bounds: Array


@documented
@dataclass(frozen=True, eq=False)
class Labels:
    """Set i is the positions labelled i, for i below count: by default the largest label + 1.

    Labels are integers, as from pd.factorize. A negative one is in no set.

    labels          One for each position along the axis, on the host.
    count           The number of sets.

    >>> argpeak.max([4, 9, 2, 7, 1], over=argpeak.Labels([1, -1, 0, 1, 0]))
    array([2, 7])
    """

    labels: Array
    count: SupportsIndex | None = None


@documented
@dataclass(frozen=True)
class Rolling:
    """Set i is [i - n + 1, i] or, centred, [i - n // 2, i + (n - 1) // 2], cut off at the ends.

    With `on`, which has a time for each position, n is a span: text such as "30D", a timedelta or
    a fixed offset of pandas. Set i is then the positions up to i whose time is above on[i] - n.
    Both may also be plain numbers.

    n               A number of positions or, with `on`, a span.
    center          Centre the window on its position.
    on              Times that never fall, of NumPy, pandas, Polars or xarray, or numbers.

    >>> argpeak.max([4, 9, 2, 7, 1], over=argpeak.Rolling(2))
    array([4, 9, 9, 7, 7])
    >>> argpeak.max([4, 9, 2, 7, 1], over=argpeak.Rolling(2, on=[0, 1, 5, 6, 9]))
    array([4, 9, 2, 7, 1])
    """

    n: SupportsIndex | float | str | timedelta | np.timedelta64
    center: bool = False
    on: Array = field(default=None, kw_only=True, hash=False)

    def __eq__(self, other: object) -> bool:
        """Times are the same only as one object, like the arrays of the other forms."""
        return (
            isinstance(other, Rolling)
            and (self.n, self.center) == (other.n, other.center)
            and self.on is other.on
        )


@documented
@dataclass(frozen=True, eq=False)
class Ranges:
    """Set i is [starts[i], stops[i]). Sets may overlap, but neither array may fall.

    starts          Each set's first position.
    stops           The position after each set's last.

    >>> argpeak.max([4, 9, 2, 7, 1], over=argpeak.Ranges([0, 2, 2], [3, 3, 5]))
    array([9, 2, 7])
    """

    starts: Array
    stops: Array


@documented
@dataclass(frozen=True)
class Running:
    """Set i is [0, i].

    >>> argpeak.max([4, 9, 2, 7, 1], over=argpeak.Running())
    array([4, 9, 9, 9, 9])
    """


Over: TypeAlias = Blocks | Offsets | Labels | Ranges | Rolling | Running | None
