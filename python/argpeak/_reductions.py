"""The largest and smallest elements over any axes, and where they are."""

import inspect
from collections.abc import Callable
from typing import Any

from argpeak import _native
from argpeak._call import Arguments, call
from argpeak._convert import dask_array_in
from argpeak._docs import Function, documented
from argpeak._native import Order, Returns
from argpeak._pieces import Piecewise
from argpeak._types import Array, Axis, DType, MinMax, Nan, Ties, ValuesAndIndices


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
    pair, gives_values = _FORMS[returns]
    request = arguments | {"order": order, "returns": returns}
    if (lazy := dask_array_in(request["x"])) is None:
        return call(_native.reduce, request, pair, gives_values=gives_values)
    from argpeak import _dask

    if request["out"] is not None:
        raise ValueError("out must be None for a Dask array, whose results are lazy")
    results = _dask.reduce(lazy, Piecewise.plan(lazy, request), bool(request["keepdims"]))
    return results[0] if pair is None else pair(*results)


_FORMS = {
    Returns.values: (None, True),
    Returns.indices: (None, False),
    Returns.values_and_indices: (ValuesAndIndices, True),
    Returns.both_values: (MinMax, True),
    Returns.both_indices: (MinMax, False),
}


@_with_shortcut(Order.max, indices=False)
def max(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    return_indices: bool = False,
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
    nan: Nan = "propagate",
    ties: Ties = "first",
    index_dtype: DType = None,
    out: tuple[Array, Array] | None = None,
    device: object = None,
) -> MinMax:
    """The smallest and the largest element, as (min, max), from one pass over x."""
    result: MinMax = _reduce(locals(), Order.min, Returns.both_values)
    return result


@documented
def argminmax(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    nan: Nan = "propagate",
    ties: Ties = "first",
    index_dtype: DType = None,
    out: tuple[Array, Array] | None = None,
    device: object = None,
) -> MinMax:
    """The indices of the smallest and the largest element, as (min, max), from one pass over x."""
    result: MinMax = _reduce(locals(), Order.min, Returns.both_indices)
    return result
