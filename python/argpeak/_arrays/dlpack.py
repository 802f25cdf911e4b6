"""How each array library's arrays reach the native module, and how results go back."""

import math
import sys
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Any, TypeAlias

import numpy as np

from argpeak import _native
from argpeak._convert import as_ndarray
from argpeak._device_array import CUDA, LEGACY_STREAM, DeviceArray
from argpeak._types import Array

_CUDA_MANAGED = 13

# From a shape, strides in bytes and a type's name to a new array and its address.
Allocator: TypeAlias = Callable[[list[int], list[int], str], tuple[Array, int]]


class Library:
    """NumPy, and whatever it can convert: lists, scalars, buffers, pandas."""

    def read(self, name: str, x: Array) -> object:
        """x's elements as the native module takes them."""
        return as_ndarray(name, x)

    def write(self, name: str, out: Array) -> object:
        """The same for an output, which must not be a copy."""
        if not isinstance(out, np.ndarray) or np.ma.isMaskedArray(out):
            raise ValueError(
                f"{name} must be an unmasked NumPy array or have __dlpack__, "
                f"not {type(out).__name__}"
            )
        return out

    def result(self, result: Any) -> Array:
        return result

    def allocator(self, x: Array) -> Allocator | None:
        """The library's own, if results and scratch memory beside x on a GPU must come from it."""
        return None

    def index_dtype(self, requested: np.dtype[Any] | None) -> object:
        """The type of new indices. None means int64."""
        return requested

    def check_gradient_is_kept(self, name: str, x: Array) -> None:
        """Raises if values computed from x would silently leave an autograd graph."""

    def let_go(self, x: Array, operand: object) -> None:
        """Returns once x, which read() or write() made the operand from, may be freed."""


class _Own(Library):
    def read(self, name: str, x: Array) -> object:
        return x._tensor

    def write(self, name: str, out: Array) -> object:
        return out._tensor

    def result(self, result: Any) -> Array:
        return DeviceArray(result)


class _DLPack(Library):
    def __init__(self, namespace: Any) -> None:
        self.namespace = namespace

    def read(self, name: str, x: Array) -> object:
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

    def write(self, name: str, out: Array) -> object:
        return self.read(name, out)

    def result(self, result: Any) -> Array:
        return self.namespace.from_dlpack(DeviceArray(result))

    def stream(self, x: Array) -> int | None:
        """The CUDA stream on which the library would next use or free x, if it tells."""
        return None

    def let_go(self, x: Array, operand: object) -> None:
        # On another stream, the library could reuse the memory before the kernel has read it.
        if isinstance(operand, tuple) and self.stream(x) is None:
            operand[1].wait()


def _capsule(x: Array, **stream: int) -> object:
    try:
        return x.__dlpack__(max_version=(1, 0), **stream)
    except TypeError:  # The protocol's way of saying that a producer predates version 1.
        return x.__dlpack__(**stream)


class _CuPy(_DLPack):
    def read(self, name: str, x: Array) -> object:
        with x.device:
            return super().read(name, x)

    def allocator(self, x: Array) -> Allocator:
        def allocate(shape: list[int], strides: list[int], name: str) -> tuple[Array, int]:
            dtype = x.dtype if name == x.dtype.name else np.dtype(name)
            with x.device:
                memory = self.namespace.cuda.alloc(math.prod(shape) * dtype.itemsize)
                array = self.namespace.ndarray(tuple(shape), dtype, memory, tuple(strides))
            return array, memory.ptr

        return allocate

    def stream(self, x: Array) -> int:
        with x.device:
            return int(self.namespace.cuda.get_current_stream().ptr)


class _Torch(_DLPack):
    def read(self, name: str, x: Array) -> object:
        if self.namespace.compiler.is_compiling():  # It cannot trace DLPack.
            return self.namespace.compiler.disable(self.read)(name, x)
        if x.is_complex():
            raise TypeError(
                f"{name} is complex, which has no order. Pass {name}.abs() or {name}.real"
            )
        # Between other work, each question to PyTorch costs microseconds.
        if type(x) is self.namespace.Tensor and x.is_cpu and not x.is_neg():
            with suppress(BufferError, RuntimeError):  # The checks below name the cause.
                return self.namespace.to_dlpack(x)
        if x.layout != self.namespace.strided:
            raise ValueError(
                f"{name} has layout {x.layout}; it must be dense: pass {name}.to_dense()"
            )
        # DLPack has no flag for a negation that PyTorch has put off.
        plain = (x.detach() if x.requires_grad else x).resolve_neg()
        # PyTorch exports only from its current device.
        with self.namespace.cuda.device(x.device) if x.is_cuda else nullcontext():
            return super().read(name, plain)

    def result(self, result: Any) -> Array:
        if self.namespace.compiler.is_compiling():
            return self.namespace.compiler.disable(self.result)(result)
        return self.namespace.from_dlpack(result.capsule(False))  # Half the protocol's time.

    def allocator(self, x: Array) -> Allocator:
        torch = self.namespace

        def allocate(shape: list[int], strides: list[int], name: str) -> tuple[Array, int]:
            dtype = getattr(torch, name)
            steps = [stride // dtype.itemsize for stride in strides]
            try:
                array = torch.empty_strided(shape, steps, dtype=dtype, device=x.device)
            except torch.cuda.OutOfMemoryError as error:
                raise MemoryError(str(error)) from error
            return array, array.data_ptr()

        return allocate

    def stream(self, x: Array) -> int:
        return int(self.namespace.cuda.current_stream(x.device).cuda_stream)

    def write(self, name: str, out: Array) -> object:
        if out.requires_grad or out.is_neg():
            raise ValueError(f"{name} requires grad or is a negated view; it must be plain")
        if not out.is_inference():
            self.namespace.autograd.graph.increment_version(out)
        return self.read(name, out)

    def check_gradient_is_kept(self, name: str, x: Array) -> None:
        if x.requires_grad and self.namespace.is_grad_enabled():
            raise ValueError(
                f"{name} requires grad, and the values would have none. Pass {name}.detach(), "
                "or use argpeak.torch for autograd"
            )
        # PyTorch would silently take the values' derivative as zero.
        if self.namespace.autograd.forward_ad.unpack_dual(x).tangent is not None:
            raise ValueError(
                f"{name} has a tangent. Use argpeak.torch for forward-mode derivatives"
            )


class _Jax(_DLPack):
    def read(self, name: str, x: Array) -> object:
        if isinstance(x, sys.modules["jax"].core.Tracer):
            raise ValueError(
                f"{name} is being traced; call argpeak outside jit, grad and vmap. Under jit, call "
                "it with out= inside jax.experimental.buffer_callback, as in docs/recipes.md"
            )
        return super().read(name, x)

    def write(self, name: str, out: Array) -> object:
        raise ValueError(f"{name} is a JAX array, which is immutable; it must be writable")

    def index_dtype(self, requested: np.dtype[Any] | None) -> object:
        if sys.modules["jax"].config.jax_enable_x64:
            return requested
        if requested is not None and requested.itemsize == 8:
            raise TypeError(f"index_dtype is {requested}, but without x64 JAX holds only 32 bits")
        return np.dtype(np.int32) if requested is None else requested


_NUMPY = Library()


def goes_through_numpy(x: Array) -> bool:
    # DLPack has no nulls, so Arrow's own interface comes first.
    return (
        isinstance(x, np.ndarray | np.generic)
        or not hasattr(x, "__dlpack__")
        or hasattr(type(x), "__arrow_c_array__")
    )


def library_of(x: Array) -> Library:
    if goes_through_numpy(x):
        return _NUMPY
    if isinstance(x, DeviceArray):
        return _Own()
    # A library that is not imported has made no array.
    if (torch := sys.modules.get("torch")) and isinstance(x, torch.Tensor):
        return _Torch(torch)
    if (jax := sys.modules.get("jax")) and isinstance(x, jax.Array):
        return _Jax(jax.numpy)
    if (cupy := sys.modules.get("cupy")) and isinstance(x, cupy.ndarray):
        return _CuPy(cupy)
    if hasattr(x, "__array_namespace__"):
        return _DLPack(x.__array_namespace__())
    package = sys.modules.get(type(x).__module__.partition(".")[0])
    return _DLPack(package if hasattr(package, "from_dlpack") else np)
