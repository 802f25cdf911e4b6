"""Defines how an array is passed to argpeak's C++ module, and how the results come back.

That module is called the native module, and to "export" an array is to put it in a form that the
module can read. Results are arrays of the same library as the input, so each supported library has
its own subclass of Library.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from argpeak._arrays.columns import has_mask, whole
from argpeak._types import Array

# A function that allocates an array. It takes the shape, the strides in bytes and the name of the
# element type, and returns the new array and the address of its memory.
Allocator: TypeAlias = Callable[[list[int], list[int], str], tuple[Array, int]]


class Library:
    """Exchanges arrays with one array library.

    This base class does so for NumPy, and the subclasses for other libraries override what differs.
    """

    # True only for PyTorch. sample() then draws its random numbers from PyTorch's generator by
    # default, so that torch.manual_seed controls them.
    has_generator = False

    def export(self, name: str, x: Array) -> object:
        """Returns x in a form that the native module can read. `name` is for error messages."""
        if has_mask(x):
            raise ValueError(
                f"{name} has masked elements or missing integers, which only x and where may have, "
                "in a call that takes where. Fill them, as with filled(), fillna() or fill_null()"
            )
        return whole(x)

    def export_output(self, name: str, out: Array) -> object:
        """Exports an array that the native module will write to.

        It must not be copied, or the caller would never see the results.
        """
        return out

    def result(self, result: Any) -> Array:
        return result

    def allocator(self, x: Array) -> Allocator | None:
        """Returns a function that allocates results and scratch memory on x's GPU through this
        library, or None if argpeak should allocate them itself.
        """
        return None

    def index_dtype(self, requested: np.dtype[Any] | None) -> object:
        """Chooses the type of the indices that a call returns, given the type that the user
        requested.

        None stands for the default, int64.
        """
        return requested

    def check_gradient_is_kept(self, name: str, x: Array, is_in_torch: bool) -> None:
        """Raises an error if x is tracked by autograd, since the results would silently have no
        gradient.

        `is_in_torch` says whether argpeak.torch has a differentiable version of this call, which
        the message can then recommend.
        """

    def let_go(self, x: Array, exported: object) -> None:
        """Is called after an operation on x, and blocks until it is safe to free x.

        Only GPU libraries may have to wait. `exported` is what export() returned for x.
        """


NUMPY = Library()
