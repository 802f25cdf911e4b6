"""Arrays that are shared through DLPack, on the host or on CUDA."""

from typing import Any

from argpeak import _native
from argpeak._arrays.device_array import CUDA, LEGACY_STREAM, DeviceArray
from argpeak._arrays.library import Library
from argpeak._types import Array

_CUDA_MANAGED = 13


class DLPackLibrary(Library):
    def __init__(self, namespace: Any) -> None:
        self.namespace = namespace

    def export(self, name: str, x: Array) -> object:
        try:
            kind, index = x.__dlpack_device__()
            if kind not in (CUDA, _CUDA_MANAGED):
                return _capsule(x)
            # The producer makes this stream wait for its own work.
            stream = self.stream(x) or LEGACY_STREAM
            capsule = _capsule(x, stream=stream)
        except (BufferError, RuntimeError, ValueError) as error:
            kind = f"{getattr(x, 'dtype', None)} on {getattr(x, 'device', 'its device')}"
            raise ValueError(
                f"{name}, of {kind}, cannot be shared through DLPack: {error}"
            ) from error
        return (capsule, _native.Queue.cuda(stream, index))

    def export_output(self, name: str, out: Array) -> object:
        return self.export(name, out)

    def result(self, result: Any) -> Array:
        return self.namespace.from_dlpack(DeviceArray(result))

    def stream(self, x: Array) -> int | None:
        """The CUDA stream on which the library would next use or free x, if it tells."""
        return None

    def let_go(self, x: Array, exported: object) -> None:
        # On another stream, the library could reuse the memory before the kernel has read it.
        if isinstance(exported, tuple) and self.stream(x) is None:
            exported[1].wait()


def _capsule(x: Array, **stream: int) -> object:
    try:
        return x.__dlpack__(max_version=(1, 0), **stream)
    except TypeError:  # The protocol's way of saying that a producer predates version 1.
        return x.__dlpack__(**stream)
