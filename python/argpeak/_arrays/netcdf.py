"""Reads the NetCDF variables of the netCDF4 and SciPy libraries.

The variable is read with x[...], which applies the masking and scaling that were chosen when the
file was opened. The variable's attributes are ignored, because they do not describe those values:
`dtype` is the type before scaling, `mask` is an on/off setting, and `units` is only text.
"""

from argpeak import _arrays
from argpeak._arrays.operand import Operand
from argpeak._types import Array


def read(name: str, x: Array) -> Operand:
    return _arrays.read(name, x[...])
