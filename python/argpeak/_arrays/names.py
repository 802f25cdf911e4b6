"""Lines up a second array, such as the mask `where`, with the main input x, by their labels.

pandas and xarray match arrays by label, whereas argpeak's kernels match them by position. So the
axes of the second array are moved to where x has them, and labels that disagree raise an error.

Each array comes as an Operand. Its `data` has the elements, `dims` has the names of the axes (from
xarray), and `indexes` has the labels of the positions along each axis, such as a pandas index. The
`name` parameters hold the second array's argument name, for error messages.
"""

from typing import Any

from argpeak._arrays.columns import whole
from argpeak._arrays.indexes import agreement, indexes_in, title_of
from argpeak._arrays.operand import Operand
from argpeak._types import Array


def aligned(name: str, other: Operand, x: Operand) -> Array:
    """Returns other's data, with its axes moved or added so that they broadcast to x's."""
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
    """Checks that the labels of the 1-D array `other` agree with x's labels along `axis`."""
    if x.indexes and other.indexes and len(other.indexes) == 1:
        if x.dims and other.dims and other.dims[0] != x.dims[axis]:
            raise ValueError(
                f"{name} runs along {other.dims[0]!r}, but axis {axis} of x is {x.dims[axis]!r}"
            )
        _check_axis(name, other, 0, x, axis)


def check_times(on: Any, x: Operand, axis: int) -> None:
    """Raises an error if `on`, the times for a rolling window, is a sorted copy of x's unsorted
    index.

    Each time would then be paired with the wrong element. check_along() cannot see this mistake,
    because a pandas Index has no labels of its own to compare.
    """
    # Only a pandas Index has this method, and no other kind of `on` is checked here.
    if not hasattr(on, "get_level_values"):
        return
    levels = [
        index.get_level_values(level)
        for index in indexes_in((x.indexes or ())[axis])
        for level in range(getattr(index, "nlevels", 0))
    ]
    alike = [level for level in levels if type(level) is type(on)]
    # `on` is x's own index, so the two line up. If its times are missing or out of order, a later
    # check reports that, with the position.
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
    """Returns the axis of x that each axis of `other` corresponds to.

    A 1-D array takes the one axis of x that _axes_of_series() finds for it. If there is none, or
    `other` has more axes, its axes are matched with x's last ones, as in NumPy's broadcasting.
    """
    rank, own_rank = len(x.indexes or ()), len(other.indexes or ())
    axes = _axes_of_series(other, x) if own_rank == 1 < rank else []
    if len(axes) > 1:
        raise ValueError(
            f"{name} could run along several axes of x. Pass an array of x's rank, "
            f"such as np.asarray({name})[:, None] for the rows"
        )
    return axes or list(range(rank - own_rank, rank))


def _axes_of_series(series: Operand, x: Operand) -> list[int]:
    """Lists the axes of x that a 1-D array could run along.

    An axis with the same name as the array's axis is preferred. Next come the axes with an equal
    index. If the array has no index and x is a table, any axis of the same length, above 1, is
    listed.
    """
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
    # As in xarray, a named dimension of length 1 is not broadcast to a longer one.
    if x.dims and other.dims and other.data.shape[own] == 1 < x.data.shape[axis]:
        raise ValueError(f"{name} has length 1 along {where}, but x has {x.data.shape[axis]}")
