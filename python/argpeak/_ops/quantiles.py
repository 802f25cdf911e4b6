"""Medians and quantiles."""

from collections.abc import Sequence
from typing import SupportsFloat

from argpeak._calls.operation import QUANTILE
from argpeak._ops.entry import entry
from argpeak._sets import Over
from argpeak._types import Array, Axis, DType, Nan, QuantileMethod, Ties


@entry(QUANTILE, q=0.5, method="linear")
def median(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    where: Array = None,
    over: Over = None,
    nan: Nan | None = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """Finds the middle value along some axes, as np.median and np.nanmedian do.

    For an even number of elements it is the mean of the two middle ones.

    axis            None for all axes, an integer or a tuple.
    where           Bools that broadcast to x's shape. Only the elements where it is true are
                    ranked. If there are none, the result is NaN.
    over            Blocks, Offsets or Labels: cuts one axis into groups, each with its own median.
    nan             With "propagate", one NaN makes the median NaN. With "omit", NaNs are left out.
                    None omits them for pandas, Polars, Arrow and xarray, and else propagates.
    device          None or "cpu".
    returns         float32 for floats of up to 32 bits, and float64 for any other type.

    >>> argpeak.median([[3, np.nan, 1, 8], [4, 2, 9, 5]], axis=1, nan="omit")
    array([3. , 4.5])
    """


@entry(QUANTILE)
def quantile(
    x: Array,
    q: SupportsFloat | Sequence[SupportsFloat] | Array,
    axis: Axis = None,
    *,
    method: QuantileMethod = "linear",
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
    """Finds the value below which a share q of the elements lie, as np.quantile does.

    q               A number from 0 to 1, or a sequence of them. A sequence adds a leading axis to
                    the result.
    method          What to give between two elements. "linear" and "midpoint" mix the two.
                    "lower", "higher" and "nearest" pick one, and so also work on dates.
    return_indices  Also return where each picked element is, as (values, indices).
    where           Bools that broadcast to x's shape. Only the elements where it is true are
                    ranked. If there are none, the index is -1 and the value is NaN or, for a
                    result of integers, the type's lowest.
    over            Blocks, Offsets or Labels: cuts one axis into groups, each with its own result.
    nan             With "propagate", one NaN makes the result NaN. With "omit", NaNs are left out.
                    None omits them for pandas, Polars, Arrow and xarray, and else propagates.
    ties            Whether the index is that of the "first" or the "last" element with that value.
    device          None or "cpu".
    returns         Values of x's type if the method picks an element. Otherwise float32 for floats
                    of up to 32 bits, and float64 for any other type.

    >>> argpeak.quantile([10, 40, 20, 30], [0.25, 0.5])
    array([17.5, 25. ])
    >>> argpeak.quantile([[10, 40, 20]], 0.5, axis=1, method="lower", return_indices=True).indices
    array([2])
    """
