"""Reads NumPy's arrays, scalars and masked arrays, and other libraries' subclasses of them.

with_attributes() picks up the mask and the physical unit that such an object may carry.
"""

import numpy as np

from argpeak._arrays.operand import Operand
from argpeak._arrays.unknown import with_attributes
from argpeak._types import Array


def read(name: str, x: Array) -> Operand:
    plain = np.asarray(x)
    if not plain.dtype.isnative:
        plain = plain.astype(plain.dtype.newbyteorder("="))
    # In a record array, an attribute such as `mask` or `unit` may just be a field, so none is read.
    # Structured types are refused later anyway.
    if plain.dtype.names is not None:
        return Operand(plain)
    # A masked array may wrap a subclass that has a unit. Its `data` still has that class, so look
    # for attributes on both.
    inner = x.data if np.ma.isMA(x) else x
    return with_attributes(name, x, with_attributes(name, inner, Operand(plain)))
