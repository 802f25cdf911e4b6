"""From logits to winners with their probabilities, or to a random draw."""

from typing import SupportsFloat, SupportsIndex

from argpeak._calls.operation import MOST_LIKELY, SAMPLE
from argpeak._ops.entry import entry
from argpeak._types import Array, DType, ProbabilitiesAndIndices, Ties


@entry(MOST_LIKELY)
def most_likely(
    logits: Array,
    axis: SupportsIndex = -1,
    *,
    k: SupportsIndex | None = None,
    temperature: SupportsFloat = 1.0,
    log: bool = False,
    where: Array = None,
    ties: Ties = "first",
    index_dtype: DType = None,
    out: tuple[Array, Array] | None = None,
    device: object = None,
) -> ProbabilitiesAndIndices:
    """The winner along an axis and its softmax, as (probabilities, indices).

    Probabilities are float32. A set with NaN, +inf or only -inf gives NaN. But in an object
    of pandas, Polars, Arrow or xarray, a NaN is a missing value and does not compete.

    axis            One integer.
    k               The best k, best first, along an axis of that length.
    log             Give the probabilities' natural logarithms.
    where           Bools that broadcast to the logits' shape. Only the elements where it is true
                    compete. A place left over has the index -1 and the probability 0.
    device          None or "cpu".
    returns         ProbabilitiesAndIndices, without the axis or, with k, of that length along it.

    >>> probabilities, indices = argpeak.most_likely(np.log([0.1, 0.6, 0.3]), k=2)
    >>> probabilities.round(4), indices
    (array([0.6, 0.3], dtype=float32), array([1, 2]))
    """


@entry(SAMPLE)
def sample(
    logits: Array,
    axis: SupportsIndex = -1,
    *,
    temperature: SupportsFloat = 1.0,
    top_k: SupportsIndex | None = None,
    top_p: SupportsFloat | None = None,
    min_p: SupportsFloat | None = None,
    where: Array = None,
    rng: object = None,
    uniform: Array = None,
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """An index along an axis, drawn at random by the softmax of the logits.

    The filters apply in the order where, top_k, top_p, min_p. A set with NaN, +inf or nothing above
    -inf is an error. But in an object of pandas, Polars, Arrow or xarray, a NaN is a missing value
    and is never drawn.

    axis            One integer.
    top_k           Keep exactly this many of the best.
    top_p           Keep the fewest, best first, that hold this share of the probability.
    min_p           Keep those that are at least this share as likely as the best.
    where           Bools that broadcast to the logits' shape. Only the elements where it is true
                    can be drawn.
    rng             One seed, or one Generator of NumPy or PyTorch, for the whole call. Without it,
                    a tensor follows torch.manual_seed. A seed gives the same numbers at each
                    call, so pass a Generator in a loop.
    uniform         In place of rng: a float in [0, 1) for each set, in the result's shape.
    device          None or "cpu".
    returns         An index for each set, without the axis.

    >>> logits = np.log([[0.1, 0.6, 0.3], [0.1, 0.6, 0.3]])
    >>> argpeak.sample(logits, top_k=2, uniform=np.array([0.2, 0.99]))
    array([1, 2])
    """
