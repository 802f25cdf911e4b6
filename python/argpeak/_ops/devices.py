"""Where operations run."""

from argpeak import _native
from argpeak._arrays import library_of, read
from argpeak._arrays.device_array import DeviceArray
from argpeak._calls.arguments import lazy_error, with_nulls_as_nan
from argpeak._calls.mesa import bind_triton, prepared_name
from argpeak._ops.docs import documented
from argpeak._types import Array


@documented
def devices() -> list[str]:
    """The usable devices, "cpu" first. Asking for any other raises an error that says why not.

    >>> argpeak.devices()[0]
    'cpu'
    """
    bind_triton()
    return _native.devices()


@documented
def to_device(x: Array, device: object) -> DeviceArray:
    """A copy of x on the device, in the same memory format.

    x               An array of any library, or a DeviceArray.
    device          One of devices().
    returns         A DeviceArray.

    >>> argpeak.to_device(np.float32([1, 7, 3]), "cpu")
    DeviceArray(shape=(3,), dtype=float32, device='cpu')
    """
    operand = with_nulls_as_nan(read("x", x))
    operand.refuse_unit("x")
    if operand.is_lazy:
        raise lazy_error("x")
    library = library_of(operand.data)
    library.check_gradient_is_kept("x", operand.data, is_in_torch=False)
    exported = library.export("x", operand.data)
    return DeviceArray(_native.to_device(exported, _native.Queue.of(prepared_name(device))))
