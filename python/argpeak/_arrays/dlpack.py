"""Shares arrays with other libraries through DLPack, the protocol for passing them without a copy.

export() prepares an array for argpeak's C++ code. For an array on the CPU it returns a DLPack
capsule. For one on CUDA it returns (capsule, queue), where the queue wraps the stream to run on.
"""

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
            # argpeak will run on this stream. Given the stream, x's library makes it wait for any
            # pending work that writes x.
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
        """Returns the CUDA stream on which x's library would next use or free x, if known."""
        return None

    def let_go(self, x: Array, exported: object) -> None:
        # If the library's stream is unknown, our kernel may be on a different one. The library
        # could then reuse x's memory before the kernel has read it, so wait for the kernel to
        # finish.
        if isinstance(exported, tuple) and self.stream(x) is None:
            exported[1].wait()


def _capsule(x: Array, **stream: int) -> object:
    try:
        return x.__dlpack__(max_version=(1, 0), **stream)
    # A library that predates DLPack 1.0 does not accept max_version, and raises TypeError.
    except TypeError:
        return x.__dlpack__(**stream)
