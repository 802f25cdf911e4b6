"""The largest and smallest elements over any axes, and where they are."""

import inspect
from collections.abc import Callable
from typing import Any

from argpeak import _native
from argpeak._call import Call, flag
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


def _reduce(
    order: Order,
    returns: Returns,
    x: Array,
    axis: Axis,
    keepdims: bool,
    rules: tuple[Nan, Ties, DType],
    out: object,
    device: object,
) -> Any:
    pair, gives_values = _FORMS[returns]
    keepdims = flag("keepdims", keepdims)
    if (lazy := dask_array_in(x)) is not None:
        from argpeak import _dask

        if out is not None:
            raise ValueError("out must be None for a Dask array, whose results are lazy")
        results = _dask.reduce(
            lazy, Piecewise.plan(lazy, axis, order, returns, rules, device), keepdims
        )
        return results[0] if pair is None else pair(*results)
    call = Call(x, out, device, pair=pair, gives_values=gives_values)
    return call.results(
        _native.reduce(call.x, call.out, call.rules(*rules), order, returns, axis, keepdims)
    )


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
    returns = Returns.values_and_indices if return_indices else Returns.values
    return _reduce(Order.max, returns, x, axis, keepdims, (nan, ties, index_dtype), out, device)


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
    returns = Returns.values_and_indices if return_indices else Returns.values
    return _reduce(Order.min, returns, x, axis, keepdims, (nan, ties, index_dtype), out, device)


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
    returns = Returns.values_and_indices if return_indices else Returns.values
    return _reduce(Order.absmax, returns, x, axis, keepdims, (nan, ties, index_dtype), out, device)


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
    returns = Returns.values_and_indices if return_indices else Returns.values
    return _reduce(Order.absmin, returns, x, axis, keepdims, (nan, ties, index_dtype), out, device)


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
    return _reduce(
        Order.max, Returns.indices, x, axis, keepdims, (nan, ties, index_dtype), out, device
    )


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
    return _reduce(
        Order.min, Returns.indices, x, axis, keepdims, (nan, ties, index_dtype), out, device
    )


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
    return _reduce(
        Order.absmax, Returns.indices, x, axis, keepdims, (nan, ties, index_dtype), out, device
    )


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
    return _reduce(
        Order.absmin, Returns.indices, x, axis, keepdims, (nan, ties, index_dtype), out, device
    )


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
    result: MinMax = _reduce(
        Order.min, Returns.both_values, x, axis, keepdims, (nan, ties, index_dtype), out, device
    )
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
    result: MinMax = _reduce(
        Order.min, Returns.both_indices, x, axis, keepdims, (nan, ties, index_dtype), out, device
    )
    return result
