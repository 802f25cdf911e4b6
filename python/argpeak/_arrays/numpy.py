"""NumPy's arrays and scalars, masked arrays, and other libraries' subclasses of them."""

import numpy as np

from argpeak._arrays.operand import Operand
from argpeak._arrays.unknown import with_attributes
from argpeak._types import Array


def read(name: str, x: Array) -> Operand:
    plain = np.asarray(x)
    if not plain.dtype.isnative:
        plain = plain.astype(plain.dtype.newbyteorder("="))
    if plain.dtype.names is not None:  # Its attributes are fields, and its type is refused.
        return Operand(plain)
    # A masked array keeps the class, and so the unit, of what it was made from.
    inner = x.data if np.ma.isMA(x) else x
    return with_attributes(name, x, with_attributes(name, inner, Operand(plain)))
