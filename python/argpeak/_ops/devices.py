"""Where operations run."""

from argpeak import _native
from argpeak._device_array import DeviceArray
from argpeak._libraries import library_of
from argpeak._mesa import bind_triton, prepared_name
from argpeak._types import Array


def devices() -> list[str]:
    """The usable devices, "cpu" first. Asking for any other raises an error that says why not."""
    bind_triton()
    return _native.devices()


def to_device(x: Array, device: object) -> DeviceArray:
    """A copy of x on the device, in the same memory format."""
    library = library_of(x)
    library.check_gradient_is_kept("x", x)
    return DeviceArray(
        _native.to_device(library.read("x", x), _native.Queue.of(prepared_name(device)))
    )
