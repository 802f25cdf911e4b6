"""The names that signatures use."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, SupportsIndex, TypeAlias

# An array of any library. A result's type follows its input's, which annotations cannot express.
Array: TypeAlias = Any
Axis: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None
# A dtype of NumPy, PyTorch or JAX, or its name.
DType: TypeAlias = object
Index: TypeAlias = Literal["plane", "sample", "tensor", "window"]
Layout: TypeAlias = Literal["channels_first", "channels_last"]
PerAxis: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Padding: TypeAlias = SupportsIndex | Sequence[PerAxis] | Literal["valid", "same", "same_lower"]
Nan: TypeAlias = Literal["propagate", "omit"]
Order: TypeAlias = Literal["max", "min", "absmax", "absmin"]
QuantileMethod: TypeAlias = Literal["linear", "lower", "higher", "nearest", "midpoint"]
# One number for all rows of logits, or an array or a list with one for each row.
Setting: TypeAlias = Any
Ties: TypeAlias = Literal["first", "last"]


class ValuesAndIndices(NamedTuple):
    """The winning elements and where they are.

    >>> argpeak.topk([3, 9, 7], 2).indices
    array([1, 2])
    """

    values: Array
    indices: Array


class ProbabilitiesAndIndices(NamedTuple):
    """The winners' softmax, in float32, and where they are.

    >>> argpeak.most_likely([[0.0, 0.0]]).probabilities
    array([0.5], dtype=float32)
    """

    probabilities: Array
    indices: Array


class ValuesAndRanks(NamedTuple):
    """Tokens' log-probabilities, and each token's place when its row is sorted, from 0 for the best.

    >>> argpeak.log_probabilities([1.0, 5.0, 3.0], 2, return_ranks=True).ranks
    np.int64(1)
    """

    values: Array
    ranks: Array


class Peaks(NamedTuple):
    """The peaks' values, of shape (P,), and their coordinates, of shape (P, x.ndim).

    >>> argpeak.local_maxima([[0, 1, 0], [0, 0, 5]]).coordinates
    array([[1, 2]])
    """

    values: Array
    coordinates: Array


class MinMax(NamedTuple):
    """The results for the smallest and the largest elements.

    >>> argpeak.minmax([[3, 9, 7]], axis=1).max
    array([9])
    """

    min: Array
    max: Array
