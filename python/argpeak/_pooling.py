"""Pooling, and the operations that undo it."""

from argpeak import _native
from argpeak._call import Call, flag
from argpeak._docs import documented
from argpeak._native import Order
from argpeak._types import (
    Array,
    DType,
    Index,
    Layout,
    Nan,
    Padding,
    PerAxis,
    Ties,
    ValuesAndIndices,
)


@documented
def max_pool(
    x: Array,
    kernel: PerAxis,
    stride: PerAxis | None = None,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    *,
    ceil_mode: bool = False,
    layout: Layout = "channels_first",
    index: Index = "plane",
    return_indices: bool = False,
    nan: Nan = "propagate",
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """The largest element of each window. The result follows x's memory format."""
    call = Call(x, out, device, pair=ValuesAndIndices if return_indices else None)
    window = (kernel, stride, padding, dilation, flag("ceil_mode", ceil_mode))
    return _pool(Order.max, call, call.rules(nan, ties, index_dtype), window, (layout, index))


@documented
def min_pool(
    x: Array,
    kernel: PerAxis,
    stride: PerAxis | None = None,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    *,
    ceil_mode: bool = False,
    layout: Layout = "channels_first",
    index: Index = "plane",
    return_indices: bool = False,
    nan: Nan = "propagate",
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """The smallest element of each window. The result follows x's memory format."""
    call = Call(x, out, device, pair=ValuesAndIndices if return_indices else None)
    window = (kernel, stride, padding, dilation, flag("ceil_mode", ceil_mode))
    return _pool(Order.min, call, call.rules(nan, ties, index_dtype), window, (layout, index))


@documented
def adaptive_max_pool(
    x: Array,
    output_size: PerAxis,
    *,
    layout: Layout = "channels_first",
    index: Index = "plane",
    return_indices: bool = False,
    nan: Nan = "propagate",
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """The largest element of each window [floor(i n / m), ceil((i + 1) n / m)), as in PyTorch."""
    call = Call(x, out, device, pair=ValuesAndIndices if return_indices else None)
    rules = call.rules(nan, ties, index_dtype)
    return call.results(
        _native.adaptive_pool(call.x, call.out, rules, call.is_pair, output_size, (layout, index))
    )


@documented
def max_unpool(
    values: Array,
    indices: Array,
    input_size: PerAxis,
    kernel: PerAxis,
    stride: PerAxis | None = None,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    *,
    ceil_mode: bool = False,
    layout: Layout = "channels_first",
    index: Index = "plane",
    out: Array = None,
    device: object = None,
) -> Array:
    """Puts each value where it came from, and zero elsewhere.

    The options are the forward call's. Of windows that share a winner, the last one's value stays.
    """
    call = Call(values, out, device, name="values")
    window = (kernel, stride, padding, dilation, flag("ceil_mode", ceil_mode))
    return _unpool(call, indices, input_size, False, window, (layout, index))


@documented
def max_pool_backward(
    grad: Array,
    indices: Array,
    input_size: PerAxis,
    kernel: PerAxis,
    stride: PerAxis | None = None,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    *,
    ceil_mode: bool = False,
    layout: Layout = "channels_first",
    index: Index = "plane",
    out: Array = None,
    device: object = None,
) -> Array:
    """The gradient of max_pool or min_pool with respect to its input.

    The options are the forward call's. Sums go in C order, in float32 or float64, and round once.
    """
    call = Call(grad, out, device, name="grad")
    window = (kernel, stride, padding, dilation, flag("ceil_mode", ceil_mode))
    return _unpool(call, indices, input_size, True, window, (layout, index))


@documented
def adaptive_max_pool_backward(
    grad: Array,
    indices: Array,
    input_size: PerAxis,
    *,
    layout: Layout = "channels_first",
    index: Index = "plane",
    out: Array = None,
    device: object = None,
) -> Array:
    """The gradient of adaptive_max_pool with respect to its input."""
    call = Call(grad, out, device, name="grad")
    return _unpool(call, indices, input_size, True, (), (layout, index))


_Options = tuple[object, ...]


def _pool(order: Order, call: Call, rules: _Options, window: _Options, layout: _Options) -> Array:
    return call.results(_native.pool(call.x, call.out, rules, order, call.is_pair, window, layout))


def _unpool(
    call: Call, indices: Array, size: PerAxis, adds: bool, window: _Options, layout: _Options
) -> Array:
    winners = call.read("indices", indices)
    return call.results(
        _native.unpool(call.x, call.out, call.device, winners, size, adds, window, layout)
    )
