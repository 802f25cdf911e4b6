"""The contract's formula for resizing in plain NumPy, and random cases for it."""

import numpy as np

from samples import scattered


def resized(x, size, box=None, align_corners=False):
    """Resizes the last axes of x by the formula in docs/masks.md."""
    x = x.astype(np.float64 if x.dtype == np.float64 else np.float32)
    for number in reversed(range(len(size))):
        x = np.moveaxis(x, number - len(size), -1)
        n, m = x.shape[-1], size[number]
        start, stop = (0, n) if box is None else box[number :: len(size)]
        if align_corners:
            places = np.arange(m) * (n - 1) / max(m - 1, 1)
        else:
            places = np.clip(start + (np.arange(m) + 0.5) * (stop - start) / m - 0.5, 0, n - 1)
        first = places.astype(int)
        w = (places - first).astype(x.dtype)
        a, b = x[..., first], x[..., np.minimum(first + 1, n - 1)]
        with np.errstate(invalid="ignore"):
            x = np.where((w == 0) | (first == n - 1), a, a * (1 - w) + b * w)
        x = np.moveaxis(x, -1, number - len(size))
    return x


def any_case(rng, dtype, leading):
    """Logits, a new size and the options of the resizing. Floats may hold NaN and infinities."""
    rank = rng.integers(1, 4)
    longest = {1: 300, 2: 40, 3: 9}[rank]
    shape, size = rng.integers(1, longest, rank), rng.integers(1, 4 * longest, rank)
    is_noise = rng.random() < 0.5
    x = rng.normal(0, 3, (*leading, *shape))
    x = x if is_noise else x.cumsum(-1) / 4
    if np.dtype(dtype).kind in "iu":
        x = np.abs(x) % 100
    elif rng.random() < 0.3:
        x.flat[rng.integers(x.size, size=3)] = np.nan, np.inf, -np.inf
    starts = rng.uniform(-0.2, 0.7, rank) * shape
    box = (*starts, *(starts + rng.uniform(0.05, 1, rank) * shape))
    options = [{}, {"align_corners": True}, {"box": box}, {"box": box}][rng.integers(4)]
    return scattered(rng, x.astype(dtype)), tuple(size), options
