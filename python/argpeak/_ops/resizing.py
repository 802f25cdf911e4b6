"""From small logits to a mask of the image's size."""

from argpeak._calls.operation import ARGMAX_RESIZED
from argpeak._ops.entry import entry
from argpeak._types import Array, DType, Layout, Nan, PerAxis, Ties


@entry(ARGMAX_RESIZED)
def argmax_resized(
    x: Array,
    size: PerAxis,
    *,
    layout: Layout = "channels_first",
    align_corners: bool = False,
    return_probabilities: bool = False,
    nan: Nan | None = None,
    ties: Ties = "first",
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """The best channel at each position of x once it is resized linearly; that array is never made.

    x               Floats, or integers of up to 16 bits, with a channel axis and 1 to 3 spatial
                    axes after any others. Results belong to the same library.
    size            The new length of each spatial axis. A bare integer means 2-D at rank 4 and
                    3-D at rank 5.
    layout          The channel axis is before the spatial axes ("channels_first") or after them
                    ("channels_last").
    align_corners   As in PyTorch's interpolate: the centres of the corner elements coincide,
                    rather than the outer edges.
    return_probabilities
                    Return (probabilities, indices), as most_likely does. On the CPU only.
    returns         Indices in the new size, without the channel axis.

    >>> logits = np.array([[[4.0, 0]], [[0, 1]]])  # Two classes of 1 x 2.
    >>> argpeak.argmax_resized(logits, (1, 8), index_dtype=np.uint8)
    array([[0, 0, 0, 0, 0, 1, 1, 1]], dtype=uint8)
    """
