"""Runs an operation on arrays that are in memory, as opposed to Dask arrays.

It adds two things to a direct call of the C++ code. First, a large input that would have to be
copied, such as a data frame column with nulls, is processed in pieces to keep the copy small.
Second, if the input x is masked, the resulting values are masked wherever no element was available.
The index of such a result is -1. A request is a dict of the call's arguments.
"""

import numpy as np

from argpeak._arrays.columns import PIECE_BYTES, Column, has_mask
from argpeak._arrays.operand import Operand
from argpeak._calls.operation import KTH, QUANTILE, REDUCE, TOPK, Operation, Request
from argpeak._chunked import tiles
from argpeak._chunked.reduction import PiecewiseReduction
from argpeak._chunked.topk import PiecewiseTopK
from argpeak._types import Array


def run_in_memory(operation: Operation, request: Request, x: Operand) -> tuple[Array, ...]:
    results = operation.results_of(request)
    # A masked input gives masked results, except for a data frame column of floats or times. There,
    # a missing result is shown as NaN or NaT.
    keeps_mask = has_mask(x.data) and (not x.has_nulls or x.data.dtype.kind in "biu")
    if not keeps_mask or request.get("out") is not None or not results.value_count:
        return _run(operation, request)
    found, is_empty = _run_and_find_empty(operation, request)
    values = found[0]
    # A masked array needs a fill_value, and NumPy has no default for ml_dtypes' floats, such as
    # bfloat16. They are recognised by isbuiltin == 2, which means a user-defined type.
    fill = values.dtype.type(np.nan) if values.dtype.isbuiltin == 2 else None
    return results.with_values(
        found, lambda one: np.ma.MaskedArray(one, is_empty.copy(), fill_value=fill)[()]
    )


def _run_and_find_empty(operation: Operation, request: Request) -> tuple[tuple[Array, ...], Array]:
    """Runs the operation, and returns (results, is_empty).

    `is_empty` is true for each result that had no element to choose from, for example because all
    were masked.
    """
    if operation.returns_of(request) == "values_and_indices":
        found = _run(operation, request)
        # ~index is 0 only if all bits are set. So this finds -1 even in an unsigned index type.
        return found, np.asarray(~found[1] == 0)
    if operation == KTH:
        # With too few elements, kth returns an ordinary number, such as -inf or 0. Only the index,
        # -1, tells that apart from a real result, so the indices are computed too.
        values, indices = _run(operation, request | {"return_indices": True, "index_dtype": None})
        return (values,), np.asarray(indices < 0)
    found = _run(operation, request)
    if operation == QUANTILE:
        # A quantile is missing exactly where there are no elements, which is where argmax gives -1.
        same = {name: request[name] for name in ("x", "axis", "keepdims", "where", "over", "nan")}
        (indices,) = REDUCE.run(same | {"order": "max", "returns": "indices"})
        return found, np.broadcast_to(indices < 0, found[0].shape)
    if not _may_stand_for_nothing(found[0]):
        return found, np.zeros(found[0].shape, bool)
    *_, indices = _run(operation, request | {"returns": "indices", "index_dtype": None})
    return found, np.asarray(indices < 0)


def _run(operation: Operation, request: Request) -> tuple[Array, ...]:
    if operation not in (REDUCE, TOPK) or not _is_too_long_to_expand(request):
        return operation.run(request)
    x, where = request["x"], request["where"]
    if operation == TOPK:
        return tiles.topk(x, where, PiecewiseTopK.plan(request))
    job = PiecewiseReduction.plan(request)
    out = [np.empty(job.result_shape(True), dtype) for dtype in job.result_dtypes]
    tiles.reduce(x, where, job, out, PIECE_BYTES)
    return tuple(result.reshape(job.result_shape(request["keepdims"]))[()] for result in out)


def _is_too_long_to_expand(request: Request) -> bool:
    """Tells whether the call should run in pieces, because one call would make a large temporary
    copy.

    That copy comes from converting a Column to NumPy, or from merging two masks. The answer is
    False for the options and array types that the piecewise code does not support.
    """
    x, where = request["x"], request["where"]
    is_column = isinstance(x, Column) or isinstance(where, Column)
    if not is_column and (where is None or not (has_mask(x) or has_mask(where))):
        return False
    if (
        request["out"] is not None
        or request.get("over") is not None
        or not request.get("sorted", True)
    ):
        return False
    if not all(isinstance(one, np.ndarray | Column | None) for one in (x, where)):
        return False
    return bool(x.size * x.dtype.itemsize > PIECE_BYTES)


def _may_stand_for_nothing(values: Array) -> bool:
    """Tells whether any value could be the placeholder for an empty result: NaN, NaT, a bool, or an
    integer type's limit.
    """
    if values.dtype.kind not in "iu":
        return bool(values.dtype == bool or (values != values).any())
    limits = np.iinfo(values.dtype)
    return bool(values.size and (values.min() == limits.min or values.max() == limits.max))
