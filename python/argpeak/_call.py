"""The steps around every native call: arrays in, outputs, results back."""

from collections.abc import Callable
from typing import Any

import numpy as np

from argpeak._devices import check_device
from argpeak._libraries import library_of
from argpeak._types import Array, DType


class Call:
    """One operation on x. `pair` is the named tuple of an operation with two results."""

    def __init__(
        self,
        x: Array,
        out: object,
        device: object,
        *,
        pair: Callable[[Array, Array], Array] | None = None,
        gives_values: bool = True,
        name: str = "x",
    ) -> None:
        if device is not None:
            check_device(device)
        self._library = library_of(x)
        if gives_values:
            self._library.check_gradient_is_kept(name, x)
        self._pair = pair
        self._out = out
        self.is_pair = pair is not None
        self.x = self._library.read(name, x)
        self.out = None if out is None else self._outputs(out)

    def rules(self, nan: object, ties: object, index_dtype: DType) -> tuple[object, ...]:
        if index_dtype is None and self._out is None:
            index_dtype = self._library.index_dtype()
        return (nan, ties, None if index_dtype is None else _numpy_dtype(index_dtype))

    def results(self, native: Any) -> Array:
        if self._out is not None:
            return self._out if self._pair is None else self._pair(*self._out)  # type: ignore[misc]
        if self._pair is None:
            return self._library.result(native)
        return self._pair(self._library.result(native[0]), self._library.result(native[1]))

    def _outputs(self, out: object) -> tuple[object, ...]:
        if self._pair is None:
            return (library_of(out).write("out", out),)
        if not isinstance(out, tuple | list) or len(out) != 2:
            raise ValueError(f"out must be a pair of arrays here, not {type(out).__name__}")
        return tuple(library_of(one).write(f"out[{i}]", one) for i, one in enumerate(out))


def _numpy_dtype(dtype: Any) -> object:
    is_torch = type(dtype).__module__ == "torch"
    try:
        return np.dtype(str(dtype).removeprefix("torch.") if is_torch else dtype)
    except TypeError:
        raise TypeError(f"index_dtype is {dtype!r}, but must be an integer type") from None
