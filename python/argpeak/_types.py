"""The type aliases in the public signatures, and the named tuples that functions return."""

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
    """Holds the winning elements and their indices, from topk or from return_indices=True.

    >>> argpeak.topk([3, 9, 7], 2).indices
    array([1, 2])
    """

    values: Array
    indices: Array


class ProbabilitiesAndIndices(NamedTuple):
    """Holds the best tokens' or classes' probabilities, in float32, and their indices.

    >>> argpeak.most_likely([[0.0, 0.0]]).probabilities
    array([0.5], dtype=float32)
    """

    probabilities: Array
    indices: Array


class ValuesAndRanks(NamedTuple):
    """Holds the log-probabilities of chosen tokens, and their ranks.

    A token's rank is its place when its row is sorted, from 0 for the best.

    >>> argpeak.log_probabilities([1.0, 5.0, 3.0], 2, return_ranks=True).ranks
    np.int64(1)
    """

    values: Array
    ranks: Array


class Peaks(NamedTuple):
    """Holds the peaks that a search found, and where they are.

    For P peaks, `values` has the shape (P,) and `coordinates` has the shape (P, x.ndim).

    >>> argpeak.local_maxima([[0, 1, 0], [0, 0, 5]]).coordinates
    array([[1, 2]])
    """

    values: Array
    coordinates: Array


class MinMax(NamedTuple):
    """Holds the smallest and the largest elements from minmax, or their indices from argminmax.

    >>> argpeak.minmax([[3, 9, 7]], axis=1).max
    array([9])
    """

    min: Array
    max: Array
