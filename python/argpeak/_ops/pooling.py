"""Pooling, and the operations that undo it."""

from argpeak._calls.operation import POOL, POOL_BACKWARD, UNPOOL
from argpeak._ops.entry import entry
from argpeak._types import Array, DType, Index, Layout, Nan, Padding, PerAxis, Ties


@entry(POOL)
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
    nan: Nan | None = None,
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """The largest element of each window. The result follows x's memory format."""


@entry(POOL, order="min")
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
    nan: Nan | None = None,
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """The smallest element of each window. The result follows x's memory format."""


@entry(POOL)
def adaptive_max_pool(
    x: Array,
    output_size: PerAxis,
    *,
    layout: Layout = "channels_first",
    index: Index = "plane",
    return_indices: bool = False,
    nan: Nan | None = None,
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """The largest element of each window [floor(i n / m), ceil((i + 1) n / m)), as in PyTorch."""


@entry(UNPOOL)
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


@entry(POOL_BACKWARD)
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


@entry(POOL_BACKWARD)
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
