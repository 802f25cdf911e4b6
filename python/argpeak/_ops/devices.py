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
    """Lists the devices that calls can run on, with "cpu" first.

    To learn why a device is not listed, pass it as a call's `device`: the error gives the reason.

    >>> argpeak.devices()[0]
    'cpu'
    """
    bind_triton()
    return _native.devices()


@documented
def to_device(x: Array, device: object) -> DeviceArray:
    """Copies an array to a device, so that several calls can use it there.

    The copy's axes lie in memory in the same order as x's.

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
