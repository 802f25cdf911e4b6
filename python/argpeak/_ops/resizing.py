"""From small logits to a mask of the image's size."""

from typing import SupportsFloat

from argpeak._calls.operation import ARGMAX_RESIZED, THRESHOLD_RESIZED
from argpeak._ops.entry import entry
from argpeak._types import Array, DType, Layout, Nan, PerAxis, Ties


@entry(ARGMAX_RESIZED)
def argmax_resized(
    x: Array,
    size: PerAxis,
    *,
    box: Array = None,
    layout: Layout = "channels_first",
    align_corners: bool = False,
    return_probabilities: bool = False,
    nan: Nan | None = None,
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """Makes a full-size segmentation mask from a model's small logits.

    It gives the best channel at each position once x is resized linearly, but never stores the
    resized array. For one channel with a sigmoid, use threshold_resized.

    x               Floats, or integers of up to 16 bits, with a channel axis and 1 to 3 spatial
                    axes after any others. Results belong to the same library.
    size            The new length of each spatial axis. A bare integer means 2-D at rank 4 and
                    3-D at rank 5.
    layout          The channel axis is before the spatial axes ("channels_first") or after them
                    ("channels_last").
    return_probabilities
                    Return (probabilities, indices), as most_likely does. On the CPU only.
    returns         Indices in the new size, without the channel axis.

    >>> logits = np.array([[[4.0, 0]], [[0, 1]]])  # Two classes of 1 x 2.
    >>> argpeak.argmax_resized(logits, (1, 8), index_dtype=np.uint8)
    array([[0, 0, 0, 0, 0, 1, 1, 1]], dtype=uint8)
    """


@entry(THRESHOLD_RESIZED)
def threshold_resized(
    x: Array,
    size: PerAxis,
    threshold: SupportsFloat = 0.0,
    *,
    box: Array = None,
    within: Array = None,
    align_corners: bool = False,
    out: Array = None,
    device: object = None,
) -> Array:
    """Makes a full-size mask for each object from a model's small logits.

    The mask is true where x, once resized linearly, is above the threshold. The resized array is
    never stored. A NaN is not above any threshold.

    x               Floats, or integers of up to 16 bits. The last 1 to 3 axes are resized, and any
                    others count the objects. Results belong to the same library.
    size            The new length of each resized axis.
    threshold       For logits, 0 is where the sigmoid is one half.
    within          A rectangle of the result for each object, as (top, left, bottom, right). The
                    mask is false outside it. For n objects it has the shape (n, 4).
    device          None or "cpu".
    returns         Bools, with x's leading axes and then the new size.

    >>> logits = np.array([[[3.0, -1]]])  # One object of 1 x 2.
    >>> argpeak.threshold_resized(logits, (1, 8), within=[[0, 1, 1, 8]]).astype(int)
    array([[[0, 1, 1, 1, 1, 0, 0, 0]]])
    """
