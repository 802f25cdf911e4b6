"""The NetCDF variables of netCDF4 and SciPy.

Indexing one masks and scales its elements as the file was opened to. Its attributes don't describe
the result: `dtype` is the stored type, `mask` is a setting and `units` is only a label.
"""

from argpeak import _arrays
from argpeak._arrays.operand import Operand
from argpeak._types import Array


def read(name: str, x: Array) -> Operand:
    return _arrays.read(name, x[...])
