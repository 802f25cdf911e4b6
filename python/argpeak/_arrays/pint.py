"""Reads Pint's quantities, and remembers their unit so that the results can be given it too."""

from typing import Any

from argpeak import _arrays
from argpeak._arrays.operand import Operand, Unit
from argpeak._types import Array


def read(name: str, x: Array) -> Operand:
    def attach(values: Array) -> Array:
        return type(x)(values, x.units)

    def convert(quantity: Any) -> Any:
        return type(x)(quantity).m_as(x.units)

    return _arrays.read(name, x.magnitude)._replace(unit=Unit(str(x.units), attach, convert))
