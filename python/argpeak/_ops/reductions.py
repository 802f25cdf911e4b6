"""The largest and smallest elements over any axes, and where they are."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from argpeak import _native, _tiles
from argpeak._call import Arguments
from argpeak._columns import PIECE_BYTES
from argpeak._contest import (
    FORMS,
    compete,
    is_too_long_to_expand,
    read_contestants,
    with_masked_values,
)
from argpeak._convert import dask_array_in
from argpeak._docs import Function, documented
from argpeak._native import Order, Returns
from argpeak._pieces import Piecewise
from argpeak._sets import Over, native_form
from argpeak._types import Array, Axis, DType, MinMax, Nan, Ties


def _with_shortcut(order: Order, *, indices: bool) -> Callable[[Function], Function]:
    """Lets the native module run the commonest calls without entering Python."""

    def replace(function: Function) -> Function:
        typed = inspect.signature(function).parameters.values()
        signature = inspect.Signature([one.replace(annotation=one.empty) for one in typed])
        doc = f"{function.__name__}{signature}\n--\n\n{documented(function).__doc__}"
        replacement: Function = _native.shortcut(function, order, indices, doc)
        return replacement

    return replace


def _reduce(arguments: Arguments, order: Order, returns: Returns) -> Any:
    if arguments.get("return_indices"):
        returns = Returns.values_and_indices
    request = arguments | {"order": order, "returns": returns}
    if (lazy := dask_array_in(request["x"])) is None:
        read_contestants(request)
        request["over"] = native_form(request["over"])
        return with_masked_values(_in_memory, request)
    from argpeak import _dask, _dask_sets

    reduce = _dask.reduce if request["over"] is None else _dask_sets.reduce
    return _packed(returns, reduce(lazy, _dask.lazy_request(request)))


def _in_memory(request: Arguments) -> Any:
    if request["over"] is not None or not is_too_long_to_expand(request):
        return compete(_native.reduce, request)
    job = Piecewise.plan(request["x"], request)
    out = [np.empty(job.result_shape(True), dtype) for dtype in job.result_dtypes]
    _tiles.reduce(request["x"], request["where"], job, out, PIECE_BYTES)
    shape = job.result_shape(request["keepdims"])
    return _packed(request["returns"], [result.reshape(shape)[()] for result in out])


def _packed(returns: Returns, results: list[Array]) -> Any:
    pair, _ = FORMS[returns]
    return results[0] if pair is None else pair(*results)


@_with_shortcut(Order.max, indices=False)
def max(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    return_indices: bool = False,
    where: Array = None,
    over: Over = None,
    nan: Nan = "propagate",
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """The largest element; with return_indices, (values, indices)."""
    return _reduce(locals(), Order.max, Returns.values)


@_with_shortcut(Order.min, indices=False)
def min(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    return_indices: bool = False,
    where: Array = None,
    over: Over = None,
    nan: Nan = "propagate",
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """The smallest element; with return_indices, (values, indices)."""
    return _reduce(locals(), Order.min, Returns.values)


@_with_shortcut(Order.absmax, indices=False)
def absmax(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    return_indices: bool = False,
    where: Array = None,
    over: Over = None,
    nan: Nan = "propagate",
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """The largest magnitude; with return_indices, (values, indices).

    A signed integer's magnitude has the unsigned type of the same width.
    """
    return _reduce(locals(), Order.absmax, Returns.values)


@_with_shortcut(Order.absmin, indices=False)
def absmin(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    return_indices: bool = False,
    where: Array = None,
    over: Over = None,
    nan: Nan = "propagate",
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """The smallest magnitude; with return_indices, (values, indices).

    A signed integer's magnitude has the unsigned type of the same width.
    """
    return _reduce(locals(), Order.absmin, Returns.values)


@_with_shortcut(Order.max, indices=True)
def argmax(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    where: Array = None,
    over: Over = None,
    nan: Nan = "propagate",
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """The index of the largest element."""
    return _reduce(locals(), Order.max, Returns.indices)


@_with_shortcut(Order.min, indices=True)
def argmin(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    where: Array = None,
    over: Over = None,
    nan: Nan = "propagate",
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """The index of the smallest element."""
    return _reduce(locals(), Order.min, Returns.indices)


@_with_shortcut(Order.absmax, indices=True)
def argabsmax(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    where: Array = None,
    over: Over = None,
    nan: Nan = "propagate",
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """The index of the largest magnitude."""
    return _reduce(locals(), Order.absmax, Returns.indices)


@_with_shortcut(Order.absmin, indices=True)
def argabsmin(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    where: Array = None,
    over: Over = None,
    nan: Nan = "propagate",
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """The index of the smallest magnitude."""
    return _reduce(locals(), Order.absmin, Returns.indices)


@documented
def minmax(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    where: Array = None,
    over: Over = None,
    nan: Nan = "propagate",
    ties: Ties = "first",
    index_dtype: DType = None,
    out: tuple[Array, Array] | None = None,
    device: object = None,
) -> MinMax:
    """The smallest and the largest element, as (min, max)."""
    result: MinMax = _reduce(locals(), Order.min, Returns.both_values)
    return result


@documented
def argminmax(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    where: Array = None,
    over: Over = None,
    nan: Nan = "propagate",
    ties: Ties = "first",
    index_dtype: DType = None,
    out: tuple[Array, Array] | None = None,
    device: object = None,
) -> MinMax:
    """The indices of the smallest and the largest element, as (min, max)."""
    result: MinMax = _reduce(locals(), Order.min, Returns.both_indices)
    return result
