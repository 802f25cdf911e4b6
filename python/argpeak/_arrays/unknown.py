"""Reads an array from a library for which argpeak has no specific support.

The elements are read through the first protocol that suits the object: Arrow, DLPack, or conversion
by NumPy. After Arrow or NumPy, they are checked against the shape and type that the object reports,
to catch a conversion that changed them. The result is an Operand, which holds the elements together
with any mask and unit.
"""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from argpeak import _arrays
from argpeak._arrays import arrow, sequences
from argpeak._arrays.columns import has_mask, whole
from argpeak._arrays.dlpack import DLPackLibrary
from argpeak._arrays.operand import Operand, Unit
from argpeak._types import Array


def read(name: str, x: Array) -> Operand:
    if hasattr(x, "__dask_graph__") and x.__dask_graph__() is not None:
        raise ValueError(f"{name} is lazy, but not an array. Pass {name}.compute()")
    if hasattr(x, "todense"):
        raise TypeError(
            f"{name} is sparse, which only x of a reduction may be, as a 2-D array of SciPy's. "
            f"Pass {name}.todense(), or {name}.data for the stored elements without the zeros"
        )
    # DLPack cannot carry nulls or a mask. So Arrow is tried first, and DLPack is skipped for an
    # object that has a mask.
    if hasattr(x, "__arrow_c_stream__") or hasattr(x, "__arrow_c_array__"):
        operand = arrow.read(name, x)
    elif hasattr(x, "__dlpack__") and _attribute(x, "mask") is None:
        return with_attributes(name, x, Operand(x))
    else:
        operand = _through_numpy(name, x)
    _check_against_report(name, x, operand.data)
    return with_attributes(name, x, operand)


def library_of(x: Array) -> DLPackLibrary:
    if hasattr(x, "__array_namespace__"):
        return DLPackLibrary(x.__array_namespace__())
    package = sys.modules.get(type(x).__module__.partition(".")[0])
    return DLPackLibrary(package if hasattr(package, "from_dlpack") else np)


def with_attributes(name: str, x: Array, operand: Operand) -> Operand:
    """Returns the operand with the mask and the physical unit that x has as attributes, if any."""
    unit = _attribute(x, "unit", "units")
    if operand.unit is None and unit is not None and str(unit):
        operand = operand._replace(unit=Unit(str(unit)))
    return with_mask(name, operand, _attribute(x, "mask"))


def with_mask(name: str, operand: Operand, mask: Array) -> Operand:
    """Returns the operand with `mask` applied.

    As in np.ma, true means that an element is left out.
    """
    if mask is None or mask is np.ma.nomask or mask is False:
        return operand
    mask, data = np.asarray(mask), whole(operand.data)
    if mask.dtype != bool or mask.shape not in ((), data.shape):
        raise ValueError(
            f"{name} has a mask of {mask.dtype} and shape {mask.shape}, not a bool for each "
            "element. Pass its data, and where= for the elements that compete"
        )
    if not mask.any():
        return operand
    if has_mask(data):
        mask = mask | data.mask
    return operand._replace(
        data=np.ma.MaskedArray(np.asarray(data), np.broadcast_to(mask, data.shape))
    )


def _attribute(x: Array, *names: str) -> Any:
    found = (getattr(x, name, None) for name in names)
    return next((one for one in found if one is not None and not callable(one)), None)


def _through_numpy(name: str, x: Array) -> Operand:
    if isinstance(x, Mapping):
        raise TypeError(f"{name} is a mapping. Pass an array, or a list of numbers")
    if _is_only_a_sequence(x):
        return sequences.read(name, x)
    try:
        array = np.asanyarray(x)
    except ValueError as error:
        raise ValueError(f"{name} is not an array: {error}") from None
    if array.dtype == object and array.ndim == 0:
        raise TypeError(
            f"{name} is of type {type(x).__name__}, which NumPy reads as one object. "
            "Pass an array, or a list of numbers"
        )
    return _arrays.read(name, array)


def _is_only_a_sequence(x: Any) -> bool:
    """Tells whether x is a sequence with no array or buffer protocol, which NumPy would read item
    by item like a list.
    """
    protocols = ("__array__", "__array_interface__", "__array_struct__")
    if isinstance(x, str) or any(hasattr(x, one) for one in protocols):
        return False
    try:
        memoryview(x)
    except TypeError:
        return hasattr(x, "__len__") and hasattr(x, "__getitem__")
    return False


def _check_against_report(name: str, x: Array, data: Array) -> None:
    shape = _attribute(x, "shape")
    if isinstance(shape, Sequence) and tuple(shape) != data.shape:
        raise ValueError(
            f"{name}, of type {type(x).__name__}, reports the shape {tuple(shape)}, but gives its "
            f"elements as {data.shape}. Pass the array of its values"
        )
    dtype = _attribute(x, "dtype")
    if getattr(dtype, "kind", None) in ("b", "i", "u") and data.dtype.kind == "f":
        raise ValueError(
            f"{name}, of type {type(x).__name__}, reports {dtype}, but gives its elements as "
            f"{data.dtype}, which may have altered them. Pass a NumPy array, or a masked one"
        )
