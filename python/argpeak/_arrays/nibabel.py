"""The `dataobj` of a nibabel image, whose `dtype` is the stored type, before scaling."""

import numpy as np

from argpeak import _arrays
from argpeak._arrays.operand import Operand
from argpeak._types import Array


def read(name: str, x: Array) -> Operand:
    return _arrays.read(name, np.asarray(x))
