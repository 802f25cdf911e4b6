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
    """The largest element of each window. The result follows x's memory format.

    returns         A value for each window. With return_indices, ValuesAndIndices.

    >>> argpeak.max_pool([[1, 5, 2, 0], [3, 4, 8, 6]], (2, 2), return_indices=True)
    ValuesAndIndices(values=array([[5, 8]]), indices=array([[1, 6]]))
    """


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
    """The smallest element of each window. The result follows x's memory format.

    returns         A value for each window. With return_indices, ValuesAndIndices.

    >>> argpeak.min_pool([4, 1, 5, 9, 2], 3, stride=1)
    array([1, 1, 2])
    """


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
    """The largest element of each window [floor(i n / m), ceil((i + 1) n / m)), as in PyTorch.

    returns         A value for each window. With return_indices, ValuesAndIndices.

    >>> argpeak.adaptive_max_pool([4, 1, 5, 9, 2], 2)
    array([5, 9])
    """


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

    returns         An array in the forward input's shape, of the values' type.

    >>> values, indices = argpeak.max_pool([1, 5, 8, 6], 2, return_indices=True)
    >>> argpeak.max_unpool(values, indices, 4, 2)
    array([0, 5, 8, 0])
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

    returns         An array in the forward input's shape, of grad's type.

    >>> _, indices = argpeak.max_pool([1.0, 5, 2], 2, 1, return_indices=True)
    >>> argpeak.max_pool_backward([0.5, 0.25], indices, 3, 2, 1)
    array([0.  , 0.75, 0.  ])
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
    """The gradient of adaptive_max_pool with respect to its input.

    returns         An array in the forward input's shape, of grad's type.

    >>> _, indices = argpeak.adaptive_max_pool([4.0, 1, 5], 2, return_indices=True)
    >>> argpeak.adaptive_max_pool_backward([0.5, 0.25], indices, 3)
    array([0.5 , 0.  , 0.25])
    """
