"""Marks a Dask array as lazy, without computing it.

The chunks may be arrays of any library, so each chunk is examined later, when Dask has computed it.
"""

from argpeak._arrays.operand import Operand
from argpeak._types import Array


def read(name: str, x: Array) -> Operand:
    return Operand(x, is_lazy=True)
