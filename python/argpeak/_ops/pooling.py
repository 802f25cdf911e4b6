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
    """Slides a window over a signal, image or volume, and keeps the largest element of each.

    The result's axes lie in memory in the same order as x's.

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
    """Slides a window over a signal, image or volume, and keeps the smallest element of each.

    The result's axes lie in memory in the same order as x's.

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
    """Max-pools to a given output size, with the windows that PyTorch would choose.

    To turn a length n into m outputs, window i starts at floor(i * n / m) and stops before
    ceil((i + 1) * n / m). So 5 elements give 2 outputs from the windows x[0:3] and x[2:5].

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
    """Undoes max_pool: puts each pooled value back where it came from, with zeros elsewhere.

    Pass the options that you gave max_pool. If one element won several windows, it gets the value
    of the last of them.

    returns         An array with the shape of the pooling call's input, of the values' type.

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
    """Computes the gradient of max_pool or min_pool with respect to its input.

    Pass the options that you gave the pooling call. An element that won several windows gets the
    sum of their gradients. The sum is taken in C order, in float32 (float64 for float64), and is
    rounded to grad's type once.

    returns         An array with the shape of the pooling call's input, of grad's type.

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
    """Computes the gradient of adaptive_max_pool with respect to its input.

    returns         An array with the shape of the pooling call's input, of grad's type.

    >>> _, indices = argpeak.adaptive_max_pool([4.0, 1, 5], 2, return_indices=True)
    >>> argpeak.adaptive_max_pool_backward([0.5, 0.25], indices, 3)
    array([0.5 , 0.  , 0.25])
    """
