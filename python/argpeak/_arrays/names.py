"""Matches an array with x by the names of their axes and positions, where both have them."""

from typing import Any

from argpeak._arrays.columns import whole
from argpeak._arrays.indexes import agreement, indexes_in, title_of
from argpeak._arrays.operand import Operand
from argpeak._types import Array


def aligned(name: str, other: Operand, x: Operand) -> Array:
    """The other's data, with its axes where they broadcast to x's."""
    rank, own_rank = len(x.indexes or ()), len(other.indexes or ())
    axes = _axes_by_name(name, other, x)
    if not 0 < own_rank <= rank:
        return other.data
    axes = axes or _axes_by_index(name, other, x)
    for own, axis in enumerate(axes):
        _check_axis(name, other, own, x, axis)
    if axes == list(range(rank - own_rank, rank)):
        return other.data
    data = whole(other.data)
    if axes != sorted(axes):
        data = data.transpose(sorted(range(own_rank), key=axes.__getitem__))
    return data[tuple(slice(None) if axis in axes else None for axis in range(rank))]


def check_along(name: str, other: Operand, x: Operand, axis: int) -> None:
    """For a 1-D array with an entry for each position along an axis of x."""
    if x.indexes and other.indexes and len(other.indexes) == 1:
        if x.dims and other.dims and other.dims[0] != x.dims[axis]:
            raise ValueError(
                f"{name} runs along {other.dims[0]!r}, but axis {axis} of x is {x.dims[axis]!r}"
            )
        _check_axis(name, other, 0, x, axis)


def check_times(on: Any, x: Operand, axis: int) -> None:
    """An index of times has no index of its own, but may be x's in another order."""
    if not hasattr(on, "get_level_values"):  # Only pandas' indexes have it.
        return
    levels = [
        index.get_level_values(level)
        for index in indexes_in((x.indexes or ())[axis])
        for level in range(getattr(index, "nlevels", 0))
    ]
    alike = [level for level in levels if type(level) is type(on)]
    # If on is x's own index, then a missing or falling time is reported later, with its position.
    if any(level.equals(on) for level in alike):
        return
    if any(level.sort_values().equals(on) for level in alike):
        raise ValueError("on is x's index in another order. Sort x by its index first")


def _axes_by_name(name: str, other: Operand, x: Operand) -> list[int] | None:
    if x.dims is None or other.dims is None:
        return None
    if not set(other.dims) <= set(x.dims) or len(set(x.dims)) < len(x.dims):
        raise ValueError(f"{name} has the dimensions {other.dims}, but x has {x.dims}. Rename them")
    return [x.dims.index(dim) for dim in other.dims]


def _axes_by_index(name: str, other: Operand, x: Operand) -> list[int]:
    """A series goes along the one axis that suits it. All else counts from the last axis."""
    rank, own_rank = len(x.indexes or ()), len(other.indexes or ())
    axes = _axes_of_series(other, x) if own_rank == 1 < rank else []
    if len(axes) > 1:
        raise ValueError(
            f"{name} could run along several axes of x. Pass an array of x's rank, "
            f"such as np.asarray({name})[:, None] for the rows"
        )
    return axes or list(range(rank - own_rank, rank))


def _axes_of_series(series: Operand, x: Operand) -> list[int]:
    """Those with its name, or else its index. A bare column suits a table's axes of its length."""
    (title,), (index,) = _titles_of(series), series.indexes or ()
    if title is not None and title in _titles_of(x):
        return [_titles_of(x).index(title)]
    ours = x.indexes or ()
    if own := indexes_in(index):
        titles = set(map(title_of, own)) - {None}
        namesakes = [
            i for i, one in enumerate(ours) if titles & set(map(title_of, indexes_in(one)))
        ]
        return namesakes or [i for i, one in enumerate(ours) if agreement(one, index)]
    is_table = x.dims is None and ours[-1] is not None
    return [i for i, n in enumerate(x.data.shape) if is_table and 1 < n == series.data.shape[0]]


def _titles_of(operand: Operand) -> list[Any]:
    return list(operand.dims or map(title_of, operand.indexes or ()))


def _check_axis(name: str, other: Operand, own: int, x: Operand, axis: int) -> None:
    theirs, ours = (other.indexes or ())[own], (x.indexes or ())[axis]
    where = repr(x.dims[axis]) if x.dims else f"axis {axis}"
    if agreement(ours, theirs) is False:
        raise ValueError(
            f"{name} and x have different indexes along {where}, so their positions do not match. "
            f"Reindex {name} like x, or pass {name}.to_numpy() to match by position"
        )
    # A named axis of length 1 is one position, and does not broadcast.
    if x.dims and other.dims and other.data.shape[own] == 1 < x.data.shape[axis]:
        raise ValueError(f"{name} has length 1 along {where}, but x has {x.data.shape[axis]}")
