"""How an array in memory reaches the native module, and how results go back to its library."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from argpeak._arrays.columns import has_mask, whole
from argpeak._types import Array

# From a shape, strides in bytes and a type's name to a new array and its address.
Allocator: TypeAlias = Callable[[list[int], list[int], str], tuple[Array, int]]


class Library:
    """NumPy's way, which the other libraries change."""

    # Its users seed PyTorch's generator, not NumPy's.
    has_generator = False

    def export(self, name: str, x: Array) -> object:
        """x's elements as the native module takes them."""
        if has_mask(x):
            raise ValueError(
                f"{name} has masked elements or missing integers, which only x and where may have, "
                "in a call that takes where. Fill them, as with filled(), fillna() or fill_null()"
            )
        return whole(x)

    def export_output(self, name: str, out: Array) -> object:
        """The same for an output, which must not be a copy."""
        return out

    def result(self, result: Any) -> Array:
        return result

    def allocator(self, x: Array) -> Allocator | None:
        """The library's own, if results and scratch memory beside x on a GPU must come from it."""
        return None

    def index_dtype(self, requested: np.dtype[Any] | None) -> object:
        """The type of new indices. None means int64."""
        return requested

    def check_gradient_is_kept(self, name: str, x: Array, is_in_torch: bool) -> None:
        """Raises if values computed from x would silently leave an autograd graph. `is_in_torch`
        says whether the message may recommend argpeak.torch for this call."""

    def let_go(self, x: Array, exported: object) -> None:
        """Returns once x, which was exported for a call, may be freed."""


NUMPY = Library()
