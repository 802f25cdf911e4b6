"""The best few elements: along an axis, or among the local maxima."""

from typing import Literal, SupportsFloat, SupportsIndex

from argpeak._calls.operation import FIND_PEAKS, KTH, LOCAL_EXTREMA, TOPK, TOPK_MASK
from argpeak._ops.entry import entry
from argpeak._sets import Blocks, Labels, Offsets
from argpeak._types import (
    Array,
    Axis,
    DType,
    Layout,
    Nan,
    Order,
    Peaks,
    PerAxis,
    Ties,
    ValuesAndIndices,
)


@entry(TOPK)
def topk(
    x: Array,
    k: SupportsIndex,
    axis: SupportsIndex = -1,
    *,
    order: Order = "max",
    sorted: bool = True,
    where: Array = None,
    over: Blocks | Offsets | Labels | None = None,
    nan: Nan | None = None,
    ties: Ties = "first",
    index_dtype: DType = None,
    out: tuple[Array, Array] | None = None,
    device: object = None,
) -> ValuesAndIndices:
    """Finds the k best elements along an axis, best first, and their indices.

    If `where` or omitted NaNs leave fewer than k elements, the rest of the result is padding. It
    has the index -1 and the order's worst value, which for floats under "max" is -inf.

    k               How many to find, from 0 to the axis's length.
    axis            The one axis to search along.
    sorted          With False, the same elements come in the order of their indices.
    where           Bools that broadcast to x's shape. Only the elements where it is true can be
                    chosen.
    over            Blocks, Offsets or Labels, to find the k best of each group. The axis is then
                    replaced by two, of the lengths (number of groups, k). A group with fewer than
                    k elements is padded.
    nan             With "propagate", a NaN beats every number. With "omit", NaNs are left out.
                    None omits them for pandas, Polars, Arrow and xarray, and else propagates.
    returns         The named tuple (values, indices). Both have the length k along the axis.

    >>> argpeak.topk([3, -9, 7, 3], 3)
    ValuesAndIndices(values=array([7, 3, 3]), indices=array([2, 0, 3]))
    """


@entry(KTH)
def kth(
    x: Array,
    k: SupportsIndex,
    axis: SupportsIndex | None = None,
    *,
    order: Order = "max",
    keepdims: bool = False,
    return_indices: bool = False,
    where: Array = None,
    nan: Nan | None = None,
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """Finds the k-th best element without sorting, for example to use as a threshold.

    If a row holds a NaN, the result is that NaN for any k, unless NaNs are omitted. If `where` or
    omitted NaNs leave fewer than k elements, the index is -1 and the value is the order's worst,
    which for floats under "max" is -inf.

    k               The rank, from 1 for the best element to the number of elements.
    axis            One integer, or None for all axes.
    where           Bools that broadcast to x's shape. Only the elements where it is true can be
                    chosen.
    nan             With "propagate", one NaN makes the result NaN. With "omit", NaNs are left out.
                    None omits them for pandas, Polars, Arrow and xarray, and else propagates.
    device          None or "cpu".
    returns         Values, without the axis. With return_indices, ValuesAndIndices.

    >>> argpeak.kth([[3, -9, 7], [1, 5, 2]], 2, axis=1)
    array([3, 2])
    """


@entry(TOPK_MASK)
def topk_mask(
    x: Array,
    k: SupportsIndex,
    axis: SupportsIndex | None = None,
    *,
    order: Order = "max",
    where: Array = None,
    over: Blocks | Offsets | Labels | None = None,
    nan: Nan | None = None,
    ties: Ties = "first",
    out: Array = None,
    device: object = None,
) -> Array:
    """Marks the k best elements in an array of bools, for example to prune the others.

    Exactly k are marked, even if others equal the k-th. If `where` or omitted NaNs leave fewer than
    k elements, all of those are marked.

    k               How many to mark, from 0 to the number of elements.
    axis            One integer, or None for all axes.
    where           Bools that broadcast to x's shape. Only the elements where it is true can be
                    chosen.
    over            Blocks, Offsets or Labels, to mark k elements in each group. In a smaller group,
                    all are marked.
    nan             With "propagate", a NaN beats every number. With "omit", NaNs are left out.
                    None omits them for pandas, Polars, Arrow and xarray, and else propagates.
    device          None or "cpu".
    returns         Bools in x's shape.

    >>> argpeak.topk_mask([3, -9, 1, 3], 2, order="absmax")
    array([ True,  True, False, False])
    """


@entry(FIND_PEAKS, "For SciPy's function of this name, use argpeak.signal.find_peaks")
def find_peaks(
    x: Array,
    window: PerAxis,
    *,
    threshold: SupportsFloat | None = None,
    k: SupportsIndex | None = None,
    per: Literal["plane", "sample"] = "plane",
    layout: Layout = "channels_first",
    ties: Ties = "first",
    device: object = None,
) -> Peaks:
    """Finds the peaks of an object detector's heat map.

    A peak is an element that is the best of the window centred on it. NaNs are left out. For the
    peaks of a signal, as in SciPy, use local_maxima or argpeak.signal.find_peaks.

    window          An odd length for each of 1 to 3 spatial axes. One integer is enough if x has 1
                    axis (a 1-D window), 4 axes (2-D) or 5 axes (3-D).
    threshold       The lowest value that a peak may have. It is not rounded to x's type.
    k               The most peaks to return for each group.
    per             How peaks are grouped. With "plane", each channel is a group. With "sample", all
                    the channels of a sample form one group.
    device          None or "cpu".
    returns         The named tuple (values, coordinates), of the shapes (P,) and (P, x.ndim) for P
                    peaks. Groups come in C order, and each lists its highest peak first.

    >>> argpeak.find_peaks([0, 4, 1, 0, 9, 2], 3, threshold=3).coordinates.tolist()
    [[4], [1]]
    """


@entry(LOCAL_EXTREMA)
def local_maxima(
    x: Array,
    axis: Axis = None,
    *,
    threshold: SupportsFloat | None = None,
    distance: SupportsFloat | None = None,
    prominence: SupportsFloat | None = None,
    border: SupportsIndex = 0,
    k: SupportsIndex | None = None,
    device: object = None,
) -> Peaks:
    """Finds the peaks of signals or images: the elements that are higher than all neighbours.

    Diagonal neighbours count, and a NaN is treated like a position beyond the edge. A plateau of
    equal elements is one maximum, which is reported at the element nearest its centroid. On one
    axis and with border=1, this is the rule of SciPy's find_peaks. For an object detector's heat
    map, use find_peaks.

    The filters apply in the order border, threshold, distance, prominence, k.

    axis            The 1 to 3 axes to search along. By default it is all of them, so for a batch,
                    name the axes of one signal or image.
    threshold       The lowest value that a maximum may have. It is not rounded to x's type.
    k               How many of the highest maxima to keep in each signal, image or volume.
    device          None or "cpu".
    returns         The named tuple (values, coordinates), of the shapes (P,) and (P, x.ndim) for P
                    peaks, in C order of their coordinates.

    >>> argpeak.local_maxima([0, 7, 7, 7, 2, 3, 0]).coordinates.tolist()
    [[2], [5]]
    """


@entry(LOCAL_EXTREMA, order="min")
def local_minima(
    x: Array,
    axis: Axis = None,
    *,
    threshold: SupportsFloat | None = None,
    distance: SupportsFloat | None = None,
    prominence: SupportsFloat | None = None,
    border: SupportsIndex = 0,
    k: SupportsIndex | None = None,
    device: object = None,
) -> Peaks:
    """Finds the dips of signals or images: the elements that are lower than all neighbours.

    It follows the rules of local_maxima, with higher and lower exchanged. For an object detector's
    heat map, use find_peaks.

    axis            The 1 to 3 axes to search along. By default it is all of them, so for a batch,
                    name the axes of one signal or image.
    threshold       The highest value that a minimum may have. It is not rounded to x's type.
    k               How many of the lowest minima to keep in each signal, image or volume.
    device          None or "cpu".
    returns         The named tuple (values, coordinates), of the shapes (P,) and (P, x.ndim) for P
                    minima, in C order of their coordinates.

    >>> argpeak.local_minima([5, 1, 4, 2, 6]).values
    array([1, 2])
    """
