"""Reads Astropy's quantities, masked arrays, table columns and images, with units and masks."""

from functools import partial
from typing import Any

import numpy as np
from astropy.units import Quantity
from astropy.utils.masked import Masked

from argpeak import _arrays
from argpeak._arrays.operand import Operand, Unit
from argpeak._arrays.unknown import with_mask
from argpeak._types import Array


def read(name: str, x: Array) -> Operand:
    bare = x.unmasked if isinstance(x, Masked) else x
    operand = _arrays.read(name, np.asarray(bare) if isinstance(bare, np.ndarray) else bare.data)
    if (unit := getattr(x, "unit", None)) is not None:
        operand = operand._replace(
            unit=Unit(str(unit), partial(_attach, unit), partial(_convert, unit))
        )
    return with_mask(name, operand, getattr(x, "mask", None))


def _attach(unit: Any, values: Array) -> Array:
    plain = np.asarray(values)
    quantity = Quantity(plain, unit, plain.dtype, copy=False, subok=True)
    return Masked(quantity, np.ma.getmaskarray(values)) if np.ma.isMA(values) else quantity


def _convert(unit: Any, quantity: Any) -> Any:
    return Quantity(quantity, subok=True).to_value(unit)
