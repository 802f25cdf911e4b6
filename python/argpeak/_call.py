"""The steps around every native call: arrays in, outputs, results back."""

from collections.abc import Callable
from typing import Any

import numpy as np

from argpeak._libraries import Library, library_of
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
        self.device = device
        self._library = library_of(x)
        if gives_values:
            self._library.check_gradient_is_kept(name, x)
        self._pair = pair
        self._out = out
        self.is_pair = pair is not None
        self._operands: list[tuple[Library, Array, object]] = []
        self.x = self.read(name, x, self._library)
        self.out = None if out is None else self._outputs(out)

    def read(self, name: str, x: Array, library: Library | None = None) -> object:
        library = library or library_of(x)
        self._operands.append((library, x, operand := library.read(name, x)))
        return operand

    def _write(self, name: str, out: Array) -> object:
        library = library_of(out)
        self._operands.append((library, out, operand := library.write(name, out)))
        return operand

    def rules(self, nan: object, ties: object, index_dtype: DType) -> tuple[object, ...]:
        requested = None if index_dtype is None else _numpy_dtype(index_dtype)
        chosen = self._library.index_dtype(requested) if self._out is None else requested
        return (nan, ties, chosen, self.device)

    def results(self, native: Any) -> Array:
        for library, array, operand in self._operands:
            library.let_go(array, operand)
        if self._out is not None:
            return self._out if self._pair is None else self._pair(*self._out)  # type: ignore[misc]
        if self._pair is None:
            return self._library.result(native)
        return self._pair(self._library.result(native[0]), self._library.result(native[1]))

    def _outputs(self, out: object) -> tuple[object, ...]:
        if self._pair is None:
            return (self._write("out", out),)
        if not isinstance(out, tuple | list) or len(out) != 2:
            raise ValueError(f"out must be a pair of arrays here, not {type(out).__name__}")
        return tuple(self._write(f"out[{i}]", one) for i, one in enumerate(out))


def flag(name: str, value: object) -> bool:
    if isinstance(value, str):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _numpy_dtype(dtype: Any) -> np.dtype[Any]:
    is_torch = type(dtype).__module__ == "torch"
    try:
        return np.dtype(str(dtype).removeprefix("torch.") if is_torch else dtype)
    except TypeError:
        raise TypeError(f"index_dtype is {dtype!r}, but must be an integer type") from None
