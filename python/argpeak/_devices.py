"""Where operations run."""

import sys
from importlib import import_module
from importlib.util import find_spec

from argpeak import _native
from argpeak._device_array import DeviceArray
from argpeak._libraries import library_of
from argpeak._types import Array


def devices() -> list[str]:
    """The usable devices, "cpu" first. Asking for any other raises an error that says why not."""
    load_triton_before_mesa()
    return _native.devices()


def load_triton_before_mesa() -> None:
    """PyTorch imports Triton on demand, which crashes once Mesa's LLVM is in the process."""
    if "torch" in sys.modules and find_spec("triton"):
        import_module("triton")


def to_device(x: Array, device: object) -> DeviceArray:
    """A copy of x on the device, in the same memory format."""
    library = library_of(x)
    library.check_gradient_is_kept("x", x)
    return DeviceArray(_native.to_device(library.read("x", x), _native.Queue.of(str(device))))
