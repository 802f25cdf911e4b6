"""The plain reductions of SciPy's 2-D sparse arrays. Each line's best stored element meets the one
implicit zero that the tie rule prefers."""

import sys

import numpy as np
from numpy.exceptions import AxisError

from argpeak._calls.arguments import request_of
from argpeak._calls.operation import REDUCE, Request
from argpeak._sets import Offsets
from argpeak._types import Array


def is_sparse(x: Array) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(x) and x.ndim == 2


def reduce_sparse(arguments: Request) -> tuple[Array, ...]:
    x = arguments["x"]
    for name in "where", "over", "device":
        if arguments[name] is not None and not (name == "device" and arguments[name] == "cpu"):
            raise ValueError(f"x is sparse, so {name} must be None. Or pass x.toarray()")
    # These zeros take no memory, and get the same checks and kinds of results.
    request, _ = request_of(REDUCE, arguments | {"x": np.broadcast_to(x.dtype.type(), x.shape)})
    axes = np.atleast_1d((0, 1) if request["axis"] is None else request["axis"])
    if not axes.size:
        raise AxisError("x is sparse, so axis must name one axis or both")
    blanks = REDUCE.run(request | {"out": None})

    stored = [getattr(x, name, None) for name in ("data", "indices", "indptr", "row", "col")]
    for out in request["out"] or ():
        if any(isinstance(one, np.ndarray) and np.may_share_memory(one, out) for one in stored):
            raise ValueError("out overlaps the arrays that x is stored in")

    # All the elements in C order are one line.
    turned = x.tocoo().reshape(1, -1) if axes.size == 2 else x.T if axes[0] % 2 == 0 else x
    lines = _canonical_rows(turned)
    returns = REDUCE.returns_of(request)
    found: list[Array] = []
    for order in ("min", "max") if returns.startswith("both") else (request["order"],):
        rules = {"order": order, "nan": request["nan"], "ties": request["ties"]}
        if returns.endswith("values"):
            found.append(_values(lines, rules))
        else:
            values, indices = _winners(lines, rules)
            found += [values, indices] if returns == "values_and_indices" else [indices]

    results = [
        np.asarray(one).astype(blank.dtype, copy=False).reshape(blank.shape)[()]
        for one, blank in zip(found, blanks, strict=True)
    ]
    if request["out"] is None:
        return tuple(results)
    for out, result in zip(REDUCE.run(request), results, strict=True):
        out[...] = result
    return tuple(request["out"])


def _canonical_rows(x: Array) -> Array:
    """As CSR, with sorted columns and no duplicates."""
    rows = x.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def _values(lines: Array, rules: Request) -> Array:
    counts, length = np.diff(lines.indptr), lines.shape[1]
    (stored,) = REDUCE.run(rules | {"x": lines.data, "over": Offsets(lines.indptr)})
    pairs = np.stack([stored, np.zeros_like(stored)])
    compete = np.stack([counts > 0, counts < length])
    return REDUCE.run(rules | {"x": pairs, "where": compete, "axis": 0})[0]


def _winners(lines: Array, rules: Request) -> tuple[Array, Array]:
    rules = rules | {"return_indices": True}
    stored, places = REDUCE.run(rules | {"x": lines.data, "over": Offsets(lines.indptr)})
    columns = np.where(places >= 0, lines.indices.take(places), -1) if lines.nnz else places
    gaps = _preferred_gaps(lines, rules["ties"])

    # Each pair stands in the order of its columns, so the tie rule holds.
    is_swapped = gaps < columns
    zero = stored.dtype.type()
    pairs = np.stack([np.where(is_swapped, zero, stored), np.where(is_swapped, stored, zero)])
    indices = np.stack([np.minimum(gaps, columns), np.maximum(gaps, columns)])
    values, picks = REDUCE.run(rules | {"x": pairs, "where": indices >= 0, "axis": 0})
    return values, np.where(picks < 0, -1, np.where(picks == 0, *indices))


def _preferred_gaps(lines: Array, ties: str) -> Array:
    """The first or the last column of each line that stores nothing, or -1."""
    starts, stops = lines.indptr[:-1].astype(np.int64), lines.indptr[1:].astype(np.int64)
    length = lines.shape[1]
    # Along a line, this drops at each gap. So it tells how many are stored before the first one.
    slack = np.arange(len(lines.indices), dtype=lines.indices.dtype) - lines.indices
    search = {"x": slack, "over": Offsets(lines.indptr), "return_indices": True}
    if ties == "first":
        most, last = REDUCE.run(search | {"order": "max", "ties": "last"})
        gaps = np.where((last >= 0) & (most == starts), last - starts + 1, 0)
    else:
        least, first = REDUCE.run(search | {"order": "min", "ties": "first"})
        gaps = length - 1 - np.where((first >= 0) & (least == stops - length), stops - first, 0)
    return np.where(stops - starts < length, gaps, -1)
