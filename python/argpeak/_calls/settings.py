"""Reads small array arguments into NumPy arrays, from any library or device.

These arguments are the sampling settings, such as temperature, which may differ for each row of
logits, and the rectangles that threshold_resized takes as `within`.
"""

import numbers
from typing import Any, SupportsFloat, SupportsIndex

import numpy as np

from argpeak._arrays import read
from argpeak._arrays.columns import has_mask, whole
from argpeak._arrays.device_array import DeviceArray
from argpeak._arrays.names import aligned
from argpeak._arrays.operand import Operand
from argpeak._types import Array

# The number that has the same effect as leaving each setting out.
WHEN_ABSENT = {"temperature": 1.0, "top_k": 0, "top_p": 1.0, "min_p": 0.0}


def setting_of(name: str, given: Any, rows: Operand) -> Any:
    """Reads a sampling setting, which is one number or has an entry for each row of logits.

    A single value is returned unchanged. Anything else becomes a NumPy array, lined up with the
    pandas or xarray labels of `rows`. A None in a list means that the setting is off for that row.
    """
    if given is None or isinstance(given, numbers.Real | str):
        return given
    if isinstance(given, SupportsFloat | SupportsIndex) and not hasattr(given, "shape"):
        return given
    if isinstance(given, list | tuple):
        given = [WHEN_ABSENT[name] if one is None else one for one in given]
    return aligned(name, _on_the_host(name, given), rows)


def rectangles_of(name: str, given: Any) -> Array:
    return _on_the_host(name, given).data


def _on_the_host(name: str, given: Any) -> Operand:
    """Reads the argument into a NumPy array. It is small, so it is copied from any device."""
    operand = read(name, _without_tensors(given))
    operand.refuse_unit(name)
    if operand.is_lazy:
        raise ValueError(f"{name} is lazy, but must be in memory. Pass {name}.compute()")
    data = whole(operand.data)
    if has_mask(data):
        raise ValueError(f"{name} has missing elements. Fill them with numbers first")
    if isinstance(data, DeviceArray):
        data = data.to_host()
    elif not isinstance(data, np.ndarray):
        # tolist() also works for a tensor that is on a GPU, is bfloat16 or requires grad.
        has_list = hasattr(data, "tolist")
        data = np.reshape(data.tolist(), tuple(data.shape)) if has_list else np.from_dlpack(data)
    return operand._replace(data=data)


def _without_tensors(given: Any) -> Any:
    """Turns the tensors in a list into numbers, since NumPy refuses those that require grad."""
    if not isinstance(given, list | tuple):
        return given
    return [
        one.tolist() if hasattr(one, "requires_grad") else _without_tensors(one) for one in given
    ]
