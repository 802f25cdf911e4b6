"""Selects the k best rows of each group of a pandas data frame, by the values in one column."""

import operator
from collections.abc import Hashable
from typing import Any

import numpy as np

try:
    import pandas as pd
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}: pip install 'argpeak[pandas]'") from error

import argpeak
from argpeak._arrays import read
from argpeak._arrays.columns import type_error
from argpeak._ops.docs import documented
from argpeak._types import Array, Order, Ties

__all__ = ["best_rows"]

_POSITION = "argpeak's position"
_WINNERS = {
    "max": argpeak.argmax,
    "min": argpeak.argmin,
    "absmax": argpeak.argabsmax,
    "absmin": argpeak.argabsmin,
}


@documented
def best_rows(
    frame: Any, column: Hashable, *, by: Any, k: int = 1, order: Order = "max", ties: Ties = "first"
) -> Any:
    """The k best rows of each group, with the frame's index and types.

    Groups come in the order of their first rows, each best first. A row whose value or key is
    missing is never given, so a group can have fewer than k.

    frame           A pandas DataFrame.
    column          The name of the numbers or times to compare.
    by              What groupby takes: one or several names, arrays, a Grouper and so on.
    k               The most rows of each group.
    order           What is best: "max", "min", "absmax" or "absmin".
    ties            Whether the "first" or the "last" of equal rows is better.
    returns         A DataFrame of those rows.

    >>> import pandas as pd
    >>> runs = pd.DataFrame({"model": list("abab"), "loss": [0.9, 0.4, 0.3, 0.7]})
    >>> argpeak.pandas.best_rows(runs, "loss", by="model", order="min")
      model  loss
    2     a   0.3
    1     b   0.4
    """
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"frame is a {type(frame)}, but must be a pandas DataFrame")
    if not hasattr(k, "__index__"):
        raise TypeError(f"k is {k!r}, but must be an integer")
    k = operator.index(k)
    values = frame[column]
    if not isinstance(values, pd.Series):
        raise ValueError(f"column is {column!r}, but must name exactly one column")
    if read(f"column {column!r}", values[:0]).data.dtype.kind not in "biufmM":
        raise type_error(f"column {column!r}", values.dtype)
    if order not in _WINNERS:
        raise ValueError(f"order is {order!r}, but must be one of {', '.join(map(repr, _WINNERS))}")
    labels, is_in_order = _labels_of(frame, by)
    groups = argpeak.Labels(labels)
    if k == 1:
        rows = _WINNERS[order](values, over=groups, ties=ties)[:, None]
    elif k * (int(labels.max(initial=0)) + 1) <= 4 * len(frame):
        rows = argpeak.topk(values, k, over=groups, order=order, ties=ties).indices
    else:
        return frame.take(_few_in_most_groups(values, labels, k, order, ties))
    if not is_in_order:
        rows = rows[np.argsort(_first_rows(labels))]
    return frame.take(rows[rows >= 0])


def _labels_of(frame: Any, by: Any) -> tuple[Array, bool]:
    """Numbers the groups that frame.groupby(by) would make.

    It returns (labels, is_in_order). `labels` has each row's group number, or -1 for a row in no
    group. `is_in_order` is True if the groups are known to be numbered in order of first
    appearance.
    """
    name = by[0] if isinstance(by, list) and len(by) == 1 else by
    if isinstance(name, str) and name not in frame.index.names:
        keys = frame[name]
        if isinstance(keys, pd.Series) and isinstance(keys.dtype, pd.CategoricalDtype):
            return keys.array.codes, False
        if isinstance(keys, pd.Series):
            return pd.factorize(keys)[0], True
    if not any(isinstance(one, pd.Grouper) for one in (by if isinstance(by, list) else [by])):
        grouped = frame.groupby(by, sort=False, observed=True)
        return grouped.ngroup().to_numpy(np.int64, na_value=-1), False
    # With a Grouper, pandas may sort the rows, so ngroup() may not be in the frame's row order. To
    # undo that, a column of row positions is grouped too. shift(0) returns that column unchanged,
    # but in the same order as ngroup(), which tells the row that each number belongs to.
    with_positions = frame.assign(**{_POSITION: np.arange(len(frame))})
    groups = with_positions.groupby(by, observed=True)[_POSITION]
    numbers = groups.ngroup().to_numpy(np.int64, na_value=-1)
    positions = groups.shift(0).to_numpy(np.int64, na_value=-1)
    # Rows in no group have the position -1. An extra last entry absorbs their writes, and is
    # dropped.
    labels = np.full(len(frame) + 1, -1)
    labels[positions] = numbers
    return labels[:-1], False


def _first_rows(labels: Array) -> Array:
    """Returns each group's first row. All the values tie, so argmax gives the first position."""
    return argpeak.argmax(np.broadcast_to(False, labels.shape), over=argpeak.Labels(labels))


def _few_in_most_groups(values: Any, labels: Array, k: int, order: Order, ties: Ties) -> Array:
    """Returns the positions of the best rows, for the case that most groups have far fewer than k.

    topk's result has k places for every group, and would be mostly padding. So the chosen rows are
    marked instead, sorted by value, and then sorted stably by group.
    """
    is_kept = argpeak.topk_mask(values, k, over=argpeak.Labels(labels), order=order, ties=ties)
    rows = argpeak.topk(values, is_kept.sum(), where=is_kept, order=order, ties=ties).indices
    return rows[np.argsort(_first_rows(labels)[labels[rows]], kind="stable")]
