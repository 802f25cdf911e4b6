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
    """The largest element; with return_indices, (values, indices)."""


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
    """The smallest element; with return_indices, (values, indices)."""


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
    """The largest magnitude; with return_indices, (values, indices).

    A signed integer's magnitude has the unsigned type of the same width.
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
    """The smallest magnitude; with return_indices, (values, indices).

    A signed integer's magnitude has the unsigned type of the same width.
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
    """The index of the largest element."""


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
    """The index of the smallest element."""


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
    """The index of the largest magnitude."""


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
    """The index of the smallest magnitude."""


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
    """The smallest and the largest element, as (min, max)."""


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
    """The indices of the smallest and the largest element, as (min, max)."""
