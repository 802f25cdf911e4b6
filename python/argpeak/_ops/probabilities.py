"""From logits to winners with their probabilities, or to a random draw."""

from typing import SupportsIndex

from argpeak._calls.operation import LOG_PROBABILITIES, MOST_LIKELY, SAMPLE
from argpeak._ops.entry import entry
from argpeak._types import Array, DType, ProbabilitiesAndIndices, Setting, Ties


@entry(MOST_LIKELY)
def most_likely(
    logits: Array,
    axis: SupportsIndex = -1,
    *,
    k: SupportsIndex | None = None,
    temperature: Setting = 1.0,
    log: bool = False,
    where: Array = None,
    ties: Ties = "first",
    index_dtype: DType = None,
    out: tuple[Array, Array] | None = None,
    device: object = None,
) -> ProbabilitiesAndIndices:
    """Finds the best class or token of each row of logits, and its probability.

    Probabilities are float32. A row with NaN, +inf or only -inf gives NaN. But in an object
    of pandas, Polars, Arrow or xarray, a NaN is a missing value and does not compete.

    axis            One integer.
    k               The best k, best first, along an axis of that length.
    log             Give the probabilities' natural logarithms.
    where           Bools that broadcast to the logits' shape. Only the elements where it is true
                    compete. If fewer than k do, the rest of the result is padding, with the index
                    -1 and the probability 0.
    device          None or "cpu".
    returns         ProbabilitiesAndIndices, without the axis or, with k, of that length along it.

    >>> probabilities, indices = argpeak.most_likely(np.log([0.1, 0.6, 0.3]), k=2)
    >>> probabilities.round(4), indices
    (array([0.6, 0.3], dtype=float32), array([1, 2]))
    """


@entry(LOG_PROBABILITIES)
def log_probabilities(
    logits: Array,
    indices: Array,
    axis: SupportsIndex = -1,
    *,
    temperature: Setting = 1.0,
    where: Array = None,
    return_ranks: bool = False,
    out: Array = None,
    device: object = None,
) -> Array:
    """Gives the log-probabilities of chosen tokens, without making the whole log-softmax.

    A row with NaN, +inf or only -inf gives NaN.

    indices         One token for each row, in the logits' shape without the axis. For several
                    tokens in each row, keep the axis, with any length. -1 gives -inf.
    axis            The vocabulary's axis.
    where           Bools that broadcast to the logits' shape. Only the tokens where it is true
                    share the probability. Any other gives -inf.
    return_ranks    Also return each token's place in its sorted row, as (values, ranks). The best
                    has the rank 0. An index of -1, or a token that `where` hides, has the rank -1.
    device          None or "cpu".
    returns         float32, in the shape of indices.

    >>> logits = np.log([[0.1, 0.6, 0.3], [0.5, 0.25, 0.25]])
    >>> np.exp(argpeak.log_probabilities(logits, [1, 2])).round(4)
    array([0.6 , 0.25], dtype=float32)
    """


@entry(SAMPLE)
def sample(
    logits: Array,
    axis: SupportsIndex = -1,
    *,
    temperature: Setting = 1.0,
    top_k: Setting = None,
    top_p: Setting = None,
    min_p: Setting = None,
    where: Array = None,
    rng: object = None,
    uniform: Array = None,
    check: bool = True,
    index_dtype: DType = None,
    out: Array = None,
    device: object = None,
) -> Array:
    """Draws a random token from each row of logits, as a language model's decoder does.

    The filters apply in the order where, top_k, top_p, min_p. The temperature and each filter take
    one number, or an array with a number for each row. A row with NaN, +inf or nothing above -inf
    is an error. But in an object of pandas, Polars, Arrow or xarray, a NaN is a missing value and
    is never drawn.

    axis            The vocabulary's axis.
    top_k           Keep exactly this many of the best tokens. None, 0 and -1 keep all.
    top_p           Keep the fewest tokens, best first, that hold this share of the probability.
    min_p           Keep the tokens that are at least this share as likely as the best.
    where           Bools that broadcast to the logits' shape. Only the elements where it is true
                    can be drawn.
    rng             One seed, or one Generator of NumPy or PyTorch, for the whole call. Without it,
                    a tensor follows torch.manual_seed. A seed gives the same numbers at each
                    call, so pass a Generator in a loop.
    uniform         In place of rng: a float in [0, 1) for each row, in the result's shape. With
                    it, a row's token does not depend on the rest of its batch.
    check           If False, a row from which nothing can be drawn gives -1 instead of an error.
    device          None or "cpu".
    returns         A token's index for each row, without the axis.

    >>> logits = np.log([[0.1, 0.6, 0.3], [0.1, 0.6, 0.3]])
    >>> argpeak.sample(logits, top_k=2, uniform=np.array([0.2, 0.99]))
    array([1, 2])
    """
