"""A server's settings for each row of logits, and the rectangles of a detector's objects."""

import numbers
from typing import Any

import numpy as np

from argpeak._arrays import read
from argpeak._arrays.columns import has_mask, whole
from argpeak._arrays.names import aligned
from argpeak._arrays.operand import Operand
from argpeak._types import Array

# The number that has the same effect as leaving each setting out.
WHEN_ABSENT = {"temperature": 1.0, "top_k": 0, "top_p": 1.0, "min_p": 0.0}


def setting_of(name: str, given: Any, rows: Operand) -> Any:
    """Gives a number as it is, and anything else as a NumPy array. None may stand in a list."""
    if given is None or isinstance(given, numbers.Number | str):
        return given
    if isinstance(given, list | tuple):
        given = [WHEN_ABSENT[name] if one is None else one for one in given]
    operand = read(name, given)
    if operand.data.shape == ():
        return given if isinstance(given, np.ndarray) else float(given)
    return _on_the_host(name, operand._replace(data=aligned(name, operand, rows)))


def rectangles_of(name: str, given: Any) -> Array:
    return _on_the_host(name, read(name, given))


def _on_the_host(name: str, operand: Operand) -> Array:
    """These arrays are small, so a tensor is copied from any device and without its gradient."""
    operand.refuse_unit(name)
    data = whole(operand.data)
    if has_mask(data):
        raise ValueError(f"{name} has missing elements. Fill them with numbers first")
    if isinstance(data, np.ndarray):
        return data
    return np.array(data.tolist(), np.float64).reshape(tuple(data.shape))
