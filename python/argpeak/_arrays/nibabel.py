"""Reads the `dataobj` of an image from nibabel, the neuroimaging library.

It is converted to NumPy first, which applies the file's scaling. Its own `dtype` is ignored,
because that is the type stored in the file, before scaling.
"""

import numpy as np

from argpeak import _arrays
from argpeak._arrays.operand import Operand
from argpeak._types import Array


def read(name: str, x: Array) -> Operand:
    return _arrays.read(name, np.asarray(x))
