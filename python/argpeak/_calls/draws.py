"""The random numbers of a sample() that was given none. The native module calls this."""

import sys
from typing import Any

import numpy as np


def uniform(shape: list[int], rng: Any, is_for_tensor: bool) -> Any:
    torch: Any = sys.modules.get("torch")
    if is_for_tensor if rng is None else isinstance(rng, getattr(torch, "Generator", ())):
        return torch.rand(shape, generator=rng, dtype=torch.float64, device="cpu").numpy()
    try:
        generator = np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise ValueError(
            f"rng is {rng!r}, but must be a seed from 0 up, or NumPy's or PyTorch's Generator"
        ) from None
    return generator.random(shape)
