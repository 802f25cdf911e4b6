"""The values of `over`: ways to cut one axis into groups or windows, each with its own result."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import SupportsIndex, TypeAlias

import numpy as np

from argpeak._ops.docs import documented
from argpeak._types import Array


@documented
@dataclass(frozen=True)
class Blocks:
    """Reduces each block of `n` consecutive elements along the axis. Pass it as `over`.

    The last block may be shorter.

    n               The length of a block.

    >>> argpeak.max([4, 9, 2, 7, 1], over=argpeak.Blocks(2))
    array([9, 7, 1])
    """

    n: SupportsIndex


@documented
@dataclass(frozen=True, eq=False)
class Offsets:
    """Reduces consecutive groups of any lengths along the axis. Pass it as `over`.

    Group i is x[bounds[i]:bounds[i + 1]], as with the indptr of a CSR matrix, so three groups need
    four bounds. If you have only the starts, as for np.maximum.reduceat, append the axis's length.

    bounds          A 1-D array of integers that never decrease, in the CPU's memory. Elements
                    before the first bound, or from the last bound on, are in no group.

    >>> argpeak.max([4, 9, 2, 7, 1], over=argpeak.Offsets([0, 2, 5]))
    array([9, 7])
    """

    bounds: Array


@documented
@dataclass(frozen=True, eq=False)
class Labels:
    """Reduces the elements that share a label, as a group-by does. Pass it as `over`.

    Group i is x[labels == i]. An element with a negative label is in no group.

    labels          An integer for each position along the axis, in the CPU's memory, such as the
                    codes from pd.factorize.
    count           The number of groups. By default it is the largest label + 1.

    >>> argpeak.max([4, 9, 2, 7, 1], over=argpeak.Labels([1, -1, 0, 1, 0]))
    array([2, 7])
    """

    labels: Array
    count: SupportsIndex | None = None


@documented
@dataclass(frozen=True)
class Rolling:
    """Reduces a sliding window at each position along the axis. Pass it as `over`.

    The window holds the `n` elements that end at that position. It is shorter where it meets an end
    of the axis.

    With `on`, it is a window of time. It then holds the element at position i, and the earlier ones
    whose time is after on[i] - n.

    n               The number of elements in a window. With `on`, it is a length of time: text such
                    as "30D", a timedelta or a fixed offset of pandas, or a number if the times are
                    plain numbers.
    center          Centre the window on its position. A window of even length then has one more
                    element before that position than after it.
    on              A time for each position, in ascending order, from NumPy, pandas, Polars or
                    xarray. Equal times are allowed, and so are plain numbers.

    >>> argpeak.max([4, 9, 2, 7, 1], over=argpeak.Rolling(2))
    array([4, 9, 9, 7, 7])
    >>> argpeak.max([4, 9, 2, 7, 1], over=argpeak.Rolling(2, on=[0, 1, 5, 6, 9]))
    array([4, 9, 2, 7, 1])
    """

    n: SupportsIndex | float | str | timedelta | np.timedelta64
    center: bool = False
    on: Array = field(default=None, kw_only=True, hash=False)

    def __eq__(self, other: object) -> bool:
        """Compares `on` by identity, since == on two arrays would not give one bool."""
        return (
            isinstance(other, Rolling)
            and (self.n, self.center) == (other.n, other.center)
            and self.on is other.on
        )


@documented
@dataclass(frozen=True, eq=False)
class Ranges:
    """Reduces sliding windows whose ends you choose. Pass it as `over`.

    Window i is x[starts[i]:stops[i]]. Windows may overlap, but neither the starts nor the stops may
    decrease.

    starts          Each window's first position.
    stops           The position just after each window's last.

    >>> argpeak.max([4, 9, 2, 7, 1], over=argpeak.Ranges([0, 2, 2], [3, 3, 5]))
    array([9, 2, 7])
    """

    starts: Array
    stops: Array


@documented
@dataclass(frozen=True)
class Running:
    """Finds the best element so far at each position, as cummax does. Pass it as `over`.

    >>> argpeak.max([4, 9, 2, 7, 1], over=argpeak.Running())
    array([4, 9, 9, 9, 9])
    """


Over: TypeAlias = Blocks | Offsets | Labels | Ranges | Rolling | Running | None
