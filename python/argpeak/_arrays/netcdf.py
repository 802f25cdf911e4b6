"""netCDF4's variables, whose `mask` is a setting and whose `units` is only a label."""

from argpeak import _arrays
from argpeak._arrays.operand import Operand
from argpeak._types import Array


def read(name: str, x: Array) -> Operand:
    return _arrays.read(name, x[...])
