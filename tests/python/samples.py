"""Seeded arrays with awkward values and layouts, and an exact comparison."""

import ml_dtypes
import numpy as np

FLOAT8S = [np.dtype(t) for t in (ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2)]
FLOATS = [*map(np.dtype, (np.float16, ml_dtypes.bfloat16, np.float32, np.float64)), *FLOAT8S]
INTEGERS = [np.dtype(f"{kind}{width}") for kind in "iu" for width in (1, 2, 4, 8)]
DTYPES = [np.dtype(bool), *INTEGERS, *FLOATS]


def awkward(rng, dtype, shape):
    """A few values drawn from the type's corners, so that ties are everywhere."""
    if dtype in FLOATS:
        info = ml_dtypes.finfo(dtype)
        sizes = [0, 1, 2.5, np.inf, np.nan, float(info.max), float(info.smallest_subnormal)]
        values = [sign * size for size in sizes for sign in (1.0, -1.0)] + [-np.nan]
    elif dtype in INTEGERS:
        info = np.iinfo(dtype)
        values = [0, 1, 2, info.min, info.min + 1, info.max - 1, info.max, info.max // 2 + 1]
    else:
        values = [False, True]
    few = rng.choice(np.array(values, dtype), rng.integers(1, 7))
    return few[rng.integers(0, len(few), shape)][...]


def scattered(rng, x):
    """The same array with its axes permuted, reversed and spread out in memory."""
    steps = rng.choice([1, 1, -1, 2, -3], x.ndim)
    order = rng.permutation(x.ndim)
    memory = np.zeros([x.shape[axis] * abs(steps[axis]) for axis in order], x.dtype)
    view = memory.transpose(np.argsort(order))[(*(slice(None, None, s) for s in steps), ...)]
    view[...] = x
    return view


def any_mask(rng, shape):
    own = [1 if rng.random() < 0.3 else length for length in shape[rng.integers(2) :]]
    return np.asarray(rng.random(own) < rng.choice([0.1, 0.5, 0.9]))


def as_tuple(result):
    return tuple(result) if isinstance(result, tuple) else (result,)


def assert_same_bits(actual, expected):
    for got, wanted in zip(as_tuple(actual), as_tuple(expected), strict=True):
        got, wanted = np.asarray(got), np.asarray(wanted)
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        assert got.tobytes() == wanted.tobytes(), f"{got} != {wanted}"
