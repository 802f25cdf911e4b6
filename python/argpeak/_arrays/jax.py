"""Reads JAX's arrays, and returns results as JAX arrays, both through the DLPack protocol."""

from typing import Any

import jax
import numpy as np

from argpeak._arrays.dlpack import DLPackLibrary
from argpeak._arrays.operand import Operand
from argpeak._types import Array


def read(name: str, x: Array) -> Operand:
    if isinstance(x, jax.core.Tracer):
        raise ValueError(
            f"{name} is being traced; call argpeak outside jit, grad and vmap. Under jit, call "
            "it with out= inside jax.experimental.buffer_callback, as in docs/recipes.md"
        )
    return Operand(x)


def library_of(_: Array) -> DLPackLibrary:
    return _Jax(jax.numpy)


class _Jax(DLPackLibrary):
    def export_output(self, name: str, out: Array) -> object:
        raise ValueError(f"{name} is a JAX array, which is immutable; it must be writable")

    def index_dtype(self, requested: np.dtype[Any] | None) -> object:
        if jax.config.jax_enable_x64:
            return requested
        if requested is not None and requested.itemsize == 8:
            raise TypeError(f"index_dtype is {requested}, but without x64 JAX holds only 32 bits")
        return np.dtype(np.int32) if requested is None else requested
