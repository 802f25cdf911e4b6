"""Pooling, and the operations that undo it."""

from argpeak import _native
from argpeak._call import Arguments, call
from argpeak._convert import dask_array_in
from argpeak._docs import documented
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
    return _pool(locals(), "max")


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
    return _pool(locals(), "min")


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
    return _pool(locals(), "max")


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
    return call(_native.unpool, locals(), inputs=("values", "indices"))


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
    return call(_native.unpool, locals(), inputs=("grad", "indices"))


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
    return call(_native.unpool, locals(), inputs=("grad", "indices"))


def _pool(arguments: Arguments, order: str) -> Array:
    with_indices = bool(arguments["return_indices"])
    request = arguments | {"order": order, "return_indices": with_indices}
    if (lazy := dask_array_in(request["x"])) is None:
        return call(_native.pool, request, ValuesAndIndices if with_indices else None)
    from argpeak import _dask, _dask_pool

    results = _dask_pool.pool(lazy, _dask.lazy_request(request))
    return ValuesAndIndices(*results) if with_indices else results[0]
