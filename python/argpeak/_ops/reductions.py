"""The largest and smallest elements over any axes, and where they are."""

from argpeak._calls.operation import REDUCE
from argpeak._ops.entry import entry
from argpeak._sets import Over
from argpeak._types import Array, Axis, DType, MinMax, Nan, Ties


@entry(REDUCE, order="max")
def max(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    return_indices: bool = False,
    where: Array = None,
    over: Over = None,
    nan: Nan | None = None,
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """Finds the largest element along some axes, or in each group.

    returns         Values of x's type, without the reduced axes. With return_indices,
                    ValuesAndIndices.

    >>> argpeak.max([[1, -7, 3], [9, 2, -4]], axis=1)
    array([3, 9])
    """


@entry(REDUCE, order="min")
def min(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    return_indices: bool = False,
    where: Array = None,
    over: Over = None,
    nan: Nan | None = None,
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """Finds the smallest element along some axes, or in each group.

    returns         Values of x's type, without the reduced axes. With return_indices,
                    ValuesAndIndices.

    >>> argpeak.min([[1, -7, 3], [9, 2, -4]], axis=1)
    array([-7, -4])
    """


@entry(REDUCE, order="absmax")
def absmax(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    return_indices: bool = False,
    where: Array = None,
    over: Over = None,
    nan: Nan | None = None,
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """Finds the largest absolute value along some axes, or in each group.

    For signed integers the result is unsigned and of the same width, so int8's -128 gives 128.

    returns         Magnitudes, without the reduced axes. With return_indices, ValuesAndIndices.

    >>> argpeak.absmax([[1, -7, 3], [9, 2, -4]], axis=1)
    array([7, 9], dtype=uint64)
    """


@entry(REDUCE, order="absmin")
def absmin(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    return_indices: bool = False,
    where: Array = None,
    over: Over = None,
    nan: Nan | None = None,
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """Finds the smallest absolute value along some axes, or in each group.

    For signed integers the result is unsigned and of the same width, so int8's -128 gives 128.

    returns         Magnitudes, without the reduced axes. With return_indices, ValuesAndIndices.

    >>> argpeak.absmin([[1, -7, 3], [9, 2, -4]], axis=1)
    array([1, 2], dtype=uint64)
    """


@entry(REDUCE, order="max", returns="indices")
def argmax(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    where: Array = None,
    over: Over = None,
    nan: Nan | None = None,
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """Finds the index of the largest element along some axes, or in each group.

    returns         Indices, without the reduced axes. An index is -1 if there was no element to
                    choose, for example because `where` left them all out.

    >>> argpeak.argmax([[1, -7, 3], [9, 2, -4]], axis=1)
    array([2, 0])
    """


@entry(REDUCE, order="min", returns="indices")
def argmin(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    where: Array = None,
    over: Over = None,
    nan: Nan | None = None,
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """Finds the index of the smallest element along some axes, or in each group.

    returns         Indices, without the reduced axes. An index is -1 if there was no element to
                    choose, for example because `where` left them all out.

    >>> argpeak.argmin([[1, -7, 3], [9, 2, -4]], axis=1)
    array([1, 2])
    """


@entry(REDUCE, order="absmax", returns="indices")
def argabsmax(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    where: Array = None,
    over: Over = None,
    nan: Nan | None = None,
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """Finds the index of the largest absolute value along some axes, or in each group.

    returns         Indices, without the reduced axes. An index is -1 if there was no element to
                    choose, for example because `where` left them all out.

    >>> argpeak.argabsmax([[1, -7, 3], [9, 2, -4]], axis=1)
    array([1, 0])
    """


@entry(REDUCE, order="absmin", returns="indices")
def argabsmin(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    where: Array = None,
    over: Over = None,
    nan: Nan | None = None,
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """Finds the index of the smallest absolute value along some axes, or in each group.

    returns         Indices, without the reduced axes. An index is -1 if there was no element to
                    choose, for example because `where` left them all out.

    >>> argpeak.argabsmin([[1, -7, 3], [9, 2, -4]], axis=1)
    array([0, 1])
    """


@entry(REDUCE, order="min", returns="both_values")
def minmax(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    where: Array = None,
    over: Over = None,
    nan: Nan | None = None,
    ties: Ties = "first",
    index_dtype: DType = None,
    out: tuple[Array, Array] | None = None,
    device: object = None,
) -> MinMax:
    """Finds both the smallest and the largest element, usually in one pass over the input.

    returns         The named tuple (min, max). Both hold values, without the reduced axes.

    >>> argpeak.minmax([[1, -7, 3], [9, 2, -4]], axis=1)
    MinMax(min=array([-7, -4]), max=array([3, 9]))
    """


@entry(REDUCE, order="min", returns="both_indices")
def argminmax(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    where: Array = None,
    over: Over = None,
    nan: Nan | None = None,
    ties: Ties = "first",
    index_dtype: DType = None,
    out: tuple[Array, Array] | None = None,
    device: object = None,
) -> MinMax:
    """Finds the indices of both the smallest and the largest element, usually in one pass.

    returns         The named tuple (min, max). Both hold indices, without the reduced axes.

    >>> argpeak.argminmax([[1, -7, 3], [9, 2, -4]], axis=1)
    MinMax(min=array([1, 2]), max=array([2, 0]))
    """
