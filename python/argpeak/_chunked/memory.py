"""A call on arrays in memory: in pieces if they must be expanded, and masked if x is."""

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
    # Among a column's floats and times, NaN and NaT stand for what is missing.
    keeps_mask = has_mask(x.data) and (not x.has_nulls or x.data.dtype.kind in "biu")
    if not keeps_mask or request.get("out") is not None or not results.value_count:
        return _run(operation, request)
    found, is_empty = _run_and_find_empty(operation, request)
    values = found[0]
    # NumPy has no fill of its own for ml_dtypes' floats.
    fill = values.dtype.type(np.nan) if values.dtype.isbuiltin == 2 else None
    return results.with_values(
        found, lambda one: np.ma.MaskedArray(one, is_empty.copy(), fill_value=fill)[()]
    )


def _run_and_find_empty(operation: Operation, request: Request) -> tuple[tuple[Array, ...], Array]:
    """The results, and bools that are true where no element won."""
    if operation.returns_of(request) == "values_and_indices":
        found = _run(operation, request)
        return found, np.asarray(~found[1] == 0)  # -1 is all ones in the unsigned types too.
    if operation == KTH:
        # Its filler is an ordinary number, such as -inf or 0, so only the index tells them apart.
        values, indices = _run(operation, request | {"return_indices": True, "index_dtype": None})
        return (values,), np.asarray(indices < 0)
    found = _run(operation, request)
    if operation == QUANTILE:
        # A group has no quantile exactly where it has no maximum.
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
    """Whether one call would copy more than a piece of x, or of a mask."""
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
    if values.dtype.kind not in "iu":
        return bool(values.dtype == bool or (values != values).any())
    limits = np.iinfo(values.dtype)
    return bool(values.size and (values.min() == limits.min or values.max() == limits.max))
