"""Dask's arrays. Each chunk is read when it has been computed, as whatever it turns out to be."""

from argpeak._arrays.operand import Operand
from argpeak._types import Array


def read(name: str, x: Array) -> Operand:
    return Operand(x, is_lazy=True)
