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
    """The k best elements along an axis, best first, as (values, indices).

    k               From 0 to the axis's length. Places left over have the index -1, and the
                    order's worst value.
    axis            One integer.
    sorted          With False, the same elements come in the order of their indices.
    over            Blocks, Offsets or Labels: the k best of each set. The axis becomes two,
                    (sets, k), and k may exceed a set's size.
    returns         ValuesAndIndices, with length k along the axis.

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
    """The k-th best element: the last place of topk, with no sort.

    If a row holds a NaN, the result is that NaN for any k, unless nan is "omit".

    k               From 1, the best, to the number of elements. If fewer compete, the index is -1
                    and the value the order's worst.
    axis            One integer, or None for all axes.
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
    """Bools of x's shape that are true at the k best elements, and at no equal beyond those.

    k               From 0 to the number of elements.
    axis            One integer, or None for all axes.
    where           Bools that broadcast to x's shape. Only the elements where it is true compete.
    over            Blocks, Offsets or Labels: k of each set are true, or all of a smaller one.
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
    """The elements that win the window centred on them, as (values, coordinates).

    This is an object detector's rule, not SciPy's: see local_maxima and argpeak.signal.
    NaNs are omitted. Groups come in C order, each best first.

    window          An odd length for each of 1 to 3 spatial axes. A bare integer means 1-D at
                    rank 1, 2-D at rank 4 and 3-D at rank 5.
    threshold       The least value of a peak. It is compared exactly, not rounded to x's type.
    k               The most peaks in each group.
    per             A group is a "plane", or a "sample" with all its channels.
    device          None or "cpu".
    returns         Peaks: P values, and their coordinates in the shape (P, x.ndim).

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
    """The local maxima of signals or images, as (values, coordinates) in C order.

    A maximum is a connected set of equal elements, diagonals included, whose neighbours are all
    lower. It is reported once, at its member nearest its centroid. A NaN counts as outside. With
    border=1 this is SciPy's find_peaks; for an object detector's rule, see find_peaks.
    The filters apply in the order border, threshold, distance, prominence, k.

    axis            The 1 to 3 axes to search. By default all, so name them for a batch.
    threshold       The least value. It is compared exactly, not rounded to x's type.
    k               The most to keep in each line, plane or volume.
    device          None or "cpu".
    returns         Peaks: P values, and their coordinates in the shape (P, x.ndim).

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
    """The local minima of signals or images, as (values, coordinates) in C order.

    It is the mirror of local_maxima. For an object detector's rule, see find_peaks.

    axis            The 1 to 3 axes to search. By default all, so name them for a batch.
    threshold       The greatest value. It is compared exactly, not rounded to x's type.
    k               The most to keep in each line, plane or volume.
    device          None or "cpu".
    returns         Peaks: P values, and their coordinates in the shape (P, x.ndim).

    >>> argpeak.local_minima([5, 1, 4, 2, 6]).values
    array([1, 2])
    """
