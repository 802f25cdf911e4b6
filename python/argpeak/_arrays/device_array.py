"""Defines DeviceArray, an array whose memory argpeak owns, on the CPU or on a GPU.

The functions at the end let argpeak's own operations take and return such arrays. Other libraries
can share one without a copy through the DLPack protocol.
"""

from importlib import import_module
from typing import Any

import numpy as np

from argpeak import _native
from argpeak._arrays.library import Library
from argpeak._arrays.operand import Operand

# The DLPack protocol defines these numbers. CPU and CUDA are kinds of device. The other two are
# special values of `stream`: CUDA's legacy default stream, and a request not to synchronize.
CPU = 1
CUDA = 2
LEGACY_STREAM = 1
_NO_STREAM = -1


class DeviceArray:
    """An array on a device, from to_device(). Operations on one give more, without waiting.

    >>> resident = argpeak.to_device([[1, 7, 3]], "cpu")
    >>> argpeak.argmax(resident, axis=1).to_host()
    array([1])
    """

    def __init__(self, tensor: _native.Tensor) -> None:
        self._tensor = tensor

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._tensor.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The elements' type, as a NumPy dtype.

        A type that NumPy lacks, such as bfloat16, needs the package ml_dtypes.
        """
        name = self._tensor.dtype
        return np.dtype(
            name if name in np.sctypeDict else getattr(import_module("ml_dtypes"), name)
        )

    @property
    def device(self) -> str:
        return self._tensor.queue.device

    def to_host(self) -> np.ndarray[Any, Any]:
        """Waits until this array has been computed, and returns a copy of it as a NumPy array."""
        memory = np.empty(self.shape, self.dtype)
        array: np.ndarray[Any, Any] = np.ndarray(
            self.shape, self.dtype, memory, strides=self._tensor.strides
        )
        self._tensor.copy_to(array)
        return array

    def __array__(self, *_: object, **__: object) -> np.ndarray[Any, Any]:
        raise TypeError(f"the array is on {self.device!r}; call to_host() to copy it")

    def __bool__(self) -> bool:
        return bool(self.__array__())

    def __eq__(self, other: object) -> bool:
        return bool(self.__array__())

    def __repr__(self) -> str:
        return (
            f"DeviceArray(shape={self.shape}, dtype={self._tensor.dtype}, device={self.device!r})"
        )

    def __dlpack_device__(self) -> tuple[int, int]:
        backend, _, index = self.device.partition(":")
        if backend not in ("cpu", "cuda"):
            raise BufferError(f"an array on {self.device!r} cannot be shared; call to_host()")
        return (CPU, 0) if backend == "cpu" else (CUDA, int(index))

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        own = self.__dlpack_device__()
        if copy or dl_device not in (None, own):
            raise BufferError("a DeviceArray is shared where it is, and never copied")
        if own[0] == CUDA and stream != _NO_STREAM:
            self._tensor.lend(stream or LEGACY_STREAM)
        return self._tensor.capsule(max_version is not None and max_version[0] >= 1)


def read(name: str, x: DeviceArray) -> Operand:
    return Operand(x)


def library_of(_: DeviceArray) -> Library:
    return _Own()


class _Own(Library):
    def export(self, name: str, x: DeviceArray) -> object:
        return x._tensor

    def export_output(self, name: str, out: DeviceArray) -> object:
        return out._tensor

    def result(self, result: _native.Tensor) -> DeviceArray:
        return DeviceArray(result)
