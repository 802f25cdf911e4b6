"""Draws the random numbers for argpeak.sample() when the user does not pass them as `uniform`.

The C++ module calls this file's function. sample() needs one number in [0, 1) for each "set", which
is one row of logits.
"""

import reprlib
import sys
from collections.abc import Iterable, Sized
from typing import Any

import numpy as np


def uniform(shape: list[int], rng: Any, is_for_tensor: bool) -> Any:
    torch: Any = sys.modules.get("torch")
    if is_for_tensor if rng is None else isinstance(rng, getattr(torch, "Generator", ())):
        return torch.rand(shape, generator=rng, dtype=torch.float64, device="cpu").numpy()
    # A user who passes a list of seeds expects one seed for each row. NumPy would silently mix them
    # into a single seed, so a list is refused.
    if isinstance(rng, Iterable | Sized) and not isinstance(rng, str):
        raise ValueError(
            f"rng is {reprlib.repr(rng)}, but must be one seed or one Generator for the whole "
            "call. To control each set's draw, pass uniform, with a float in [0, 1) for each set"
        )
    try:
        generator = np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise ValueError(
            f"rng is {rng!r}, but must be a seed from 0 up, or NumPy's or PyTorch's Generator"
        ) from None
    return generator.random(shape)
