"""Computes max, min, argmax and the like for SciPy's 2-D sparse arrays, without making them dense.

A "line" is a row or column that is reduced to one result, or the whole array if both axes are
reduced. A "gap" is a position that stores nothing, and so holds an implicit zero. Each line's best
stored element is found first, and is then compared with a single zero: the line's first gap, or its
last if ties="last". REDUCE is argpeak's reduction of dense arrays.
"""

import sys
from typing import NamedTuple

import numpy as np
from numpy.exceptions import AxisError

from argpeak._calls.arguments import request_of
from argpeak._calls.operation import REDUCE, Request, output_name
from argpeak._sets import Offsets
from argpeak._types import Array


class _Lines(NamedTuple):
    """The lines to reduce, in CSR format.

    Line i stores data[indptr[i]:indptr[i + 1]], at the positions given by the same slice of
    `indices`. Those positions are sorted and unique. `length` is a line's length, including its
    gaps.
    """

    data: Array
    indices: Array
    indptr: Array
    length: int


def is_sparse(x: Array) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(x) and x.ndim == 2


def reduce_sparse(arguments: Request) -> tuple[Array, ...]:
    x = arguments["x"]
    for name in "where", "over", "device":
        if arguments[name] is not None and not (name == "device" and arguments[name] == "cpu"):
            raise ValueError(f"x is sparse, so {name} must be None. Or pass x.toarray()")
    axes = np.atleast_1d((0, 1) if arguments["axis"] is None else arguments["axis"])
    if not axes.size:
        raise AxisError("x is sparse, so axis must name one axis or both")
    is_one_value = axes.size == 2 and REDUCE.returns_of(arguments) in ("values", "both_values")
    if not is_one_value and x.shape[0] * x.shape[1] * x.dtype.itemsize >= 2**63:
        raise ValueError(
            f"x has shape {x.shape}, which is too large for indices or for a result along one "
            "axis. Only the values over both axes can be found"
        )
    # Run the same call on a dense stand-in for x: one zero, broadcast so that it takes no memory.
    # That checks the options, and gives `blanks` with the results' shapes and types. If only the
    # values over both axes are wanted, each axis is cut to at most one element, since only its
    # emptiness matters.
    shape = tuple(min(length, 1) for length in x.shape) if is_one_value else x.shape
    request, _ = request_of(REDUCE, arguments | {"x": np.broadcast_to(x.dtype.type(), shape)})
    blanks = REDUCE.run(request | {"out": None})
    out_views = _views_of(request["out"] or (), x)

    lines = _stored_values(x) if is_one_value else _lines_of(x, axes)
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
    _write_out(request, results, out_views)
    return tuple(request["out"])


def _views_of(outs: tuple[Array, ...], x: Array) -> list[Array]:
    """Returns a NumPy view of each `out` array.

    It raises an error for one that is not in the CPU's memory, or that overlaps x's storage.
    """
    stored = [
        getattr(x, one, None) for one in ("data", "indices", "indptr", "row", "col", "offsets")
    ]
    views = []
    for i, out in enumerate(outs):
        name = output_name(outs, i)
        try:
            view = out if isinstance(out, np.ndarray) else np.from_dlpack(out)
        except (BufferError, RuntimeError) as error:
            raise ValueError(
                f"x is sparse, so {name} must be an array on the host that NumPy can view: {error}"
            ) from None
        if any(isinstance(one, np.ndarray) and np.may_share_memory(one, view) for one in stored):
            raise ValueError(f"{name} overlaps the arrays that x is stored in")
        views.append(view)
    return views


def _write_out(request: Request, results: list[Array], out_views: list[Array]) -> None:
    """Copies the results into `out`. Everything that can fail comes before the first write."""
    value_count = REDUCE.results_of(request).value_count
    sources = [
        np.asarray(result, None if i < value_count else view.dtype)
        for i, (result, view) in enumerate(zip(results, out_views, strict=True))
    ]
    unused_indices = np.empty(sources[0].shape, np.uint8)
    # The request's x is the dense stand-in of zeros. Running it with `out` raises the usual errors
    # if `out` has the wrong shape or type.
    REDUCE.run(request)
    # `out` may belong to any array library, so argpeak itself does the copy. A reduction over no
    # axes returns each element unchanged, and asking for indices too makes it keep the exact bits.
    for source, out in zip(sources, request["out"], strict=True):
        REDUCE.run({"x": source, "axis": (), "return_indices": True, "out": (out, unused_indices)})


def _stored_values(x: Array) -> _Lines:
    """Treats all of x as one line, for a call that wants values but no indices.

    Positions then do not matter, so none are kept, and one gap stands for all the implicit zeros.
    """
    if not (x.format in ("csr", "csc", "coo") and x.has_canonical_format):
        x = x.tocoo(copy=True)
        x.sum_duplicates()
    has_implicit_zeros = x.nnz < x.shape[0] * x.shape[1]
    return _Lines(x.data[: x.nnz], None, np.array([0, x.nnz]), x.nnz + has_implicit_zeros)


def _lines_of(x: Array, axes: Array) -> _Lines:
    # In various releases, SciPy transposes a diagonal array wrongly, or converts it wrongly to CSC.
    x = x.tocoo() if x.format == "dia" else x
    if axes.size == 2:  # All the elements, in C order, are one line.
        compressed = x.tocoo().reshape(1, -1).tocsr()
    else:
        compressed = x.tocsc() if axes[0] % 2 == 0 else x.tocsr()
    if not compressed.has_canonical_format:
        compressed = compressed.copy()
        compressed.sum_duplicates()
    length = compressed.shape[0 if compressed.format == "csc" else 1]
    return _Lines(compressed.data, compressed.indices, compressed.indptr, length)


def _values(lines: _Lines, rules: Request) -> Array:
    counts, length = np.diff(lines.indptr), lines.length
    (stored,) = REDUCE.run(rules | {"x": lines.data, "over": Offsets(lines.indptr)})
    pairs = np.stack([stored, np.zeros_like(stored)])
    compete = np.stack([counts > 0, counts < length])
    return REDUCE.run(rules | {"x": pairs, "where": compete, "axis": 0})[0]


def _winners(lines: _Lines, rules: Request) -> tuple[Array, Array]:
    rules = rules | {"return_indices": True}
    stored, places = REDUCE.run(rules | {"x": lines.data, "over": Offsets(lines.indptr)})
    columns = np.where(places >= 0, lines.indices.take(places), -1) if len(lines.data) else places
    gaps = _preferred_gaps(lines, rules["ties"])

    # Each line has two candidates: its best stored element and its gap. Put the one with the lower
    # position first, so that ties="first" or "last" picks correctly between equal values.
    is_swapped = gaps < columns
    zero = stored.dtype.type()
    pairs = np.stack([np.where(is_swapped, zero, stored), np.where(is_swapped, stored, zero)])
    indices = np.stack([np.minimum(gaps, columns), np.maximum(gaps, columns)])
    values, picks = REDUCE.run(rules | {"x": pairs, "where": indices >= 0, "axis": 0})
    return values, np.where(picks < 0, -1, np.where(picks == 0, *indices))


def _preferred_gaps(lines: _Lines, ties: str) -> Array:
    """Returns the position of each line's first gap, or of its last if ties is "last". A line
    without gaps gets -1.
    """
    starts, stops = lines.indptr[:-1].astype(np.int64), lines.indptr[1:].astype(np.int64)
    length = lines.length
    # `slack` is each stored element's offset in `indices`, minus its position in its line. It stays
    # constant over adjacent positions, and drops after each gap. So the elements before a line's
    # first gap are those whose slack equals the line's start offset, and those after its last gap
    # have the slack `stop - length`. For example, the positions [0, 1, 3] give [0, 0, -1]: the
    # first gap is at 2.
    slack = np.arange(len(lines.indices), dtype=lines.indices.dtype) - lines.indices
    search = {"x": slack, "over": Offsets(lines.indptr), "return_indices": True}
    if ties == "first":
        most, last = REDUCE.run(search | {"order": "max", "ties": "last"})
        gaps = np.where((last >= 0) & (most == starts), last - starts + 1, 0)
    else:
        least, first = REDUCE.run(search | {"order": "min", "ties": "first"})
        gaps = length - 1 - np.where((first >= 0) & (least == stops - length), stops - first, 0)
    return np.where(stops - starts < length, gaps, -1)
