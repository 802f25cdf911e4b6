"""Compares the labels that two arrays give to the positions along one axis.

For example, a mask indexed by ["b", "a"] must not be applied, position by position, to data indexed
by ["a", "b"]. The labels of an axis, called `names` here, are a pandas index, a list of a table's
column names, or a Coordinates from xarray. They are None for an axis without labels.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple


class Coordinates(NamedTuple):
    """The coordinates along one dimension of an xarray DataArray.

    `variables` has them all by name. `indexed` names those for which xarray keeps a lookup index.
    """

    variables: Mapping[Hashable, Any]
    indexed: Sequence[Hashable]


def indexes_in(names: Any) -> list[Any]:
    """Lists the indexes among an axis's labels.

    Coordinates give a pandas index for each indexed 1-D coordinate. A pandas index or a list of
    column names is itself the only entry, and None gives no entry.
    """
    if not isinstance(names, Coordinates):
        return [] if names is None else [names]
    found = {
        name: names.variables[name].to_index()
        for name in names.indexed
        if names.variables[name].ndim == 1
    }
    # to_index() names its result after the dimension, even for a coordinate with another name. So
    # each index is renamed after its coordinate. A MultiIndex keeps the names of its levels.
    return [index if index.nlevels > 1 else index.rename(name) for name, index in found.items()]


def agreement(ours: Any, theirs: Any) -> bool | None:
    """Tells whether two axes have the same labels in the same order.

    It returns None if there is nothing to compare, because one of the axes has no index.
    """
    if isinstance(ours, Coordinates) and isinstance(theirs, Coordinates):
        shared = {*ours.indexed, *theirs.indexed} & ours.variables.keys() & theirs.variables.keys()
        if shared:
            return all(_same_values(ours.variables[one], theirs.variables[one]) for one in shared)
    pairs = [(a, b) for a in indexes_in(ours) for b in indexes_in(theirs)]
    namesakes = [(a, b) for a, b in pairs if title_of(a) is not None and title_of(a) == title_of(b)]
    if namesakes:
        return all(_same_labels(a, b) for a, b in namesakes)
    return any(_same_labels(a, b) for a, b in pairs) if pairs else None


def title_of(index: Any) -> Hashable:
    return getattr(index, "name", None)


def _same_values(a: Any, b: Any) -> bool:
    """Compares two of xarray's variables, whose dimensions may be in different orders."""
    if a.ndim == b.ndim == 1:  # For one level of a MultiIndex, equals() would compare all levels.
        return _same_labels(a.to_index(), b.to_index())
    return set(a.dims) == set(b.dims) and bool(a.equals(b.transpose(*a.dims)))


def _same_labels(a: Any, b: Any) -> bool:
    if isinstance(a, list) or isinstance(b, list):
        return len(a) == len(b) and list(a) == list(b)
    # pandas compares the levels of a MultiIndex by position, whatever they are called.
    if a.names != b.names and set(a.names) == set(b.names) and len(set(a.names)) == a.nlevels > 1:
        b = b.reorder_levels(a.names)
    return bool(a.equals(b))
