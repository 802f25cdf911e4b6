"""Reads PyTorch's tensors, and returns results as tensors, both through the DLPack protocol.

To "export" a tensor is to put it in a form that argpeak's C++ module, _native, can read. Tensors
that would give wrong results, such as those being traced, are refused.
"""

from contextlib import nullcontext, suppress
from functools import partial
from operator import attrgetter
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from argpeak import _native
from argpeak._arrays.dlpack import DLPackLibrary
from argpeak._arrays.library import Allocator
from argpeak._arrays.operand import Operand
from argpeak._types import Array

# This lets the C++ module read ordinary CPU tensors directly, which is quicker than coming through
# this file. Each pair is a function and the value that it must return for that shortcut to be
# taken. The first list is called with the tensor. The second is called without arguments, and
# checks that no tracing, transform, mode or forward-mode differentiation is active.
_native.accept_tensors(
    Tensor,
    [(attrgetter("requires_grad"), False), (Tensor.is_neg, False)],
    [
        (torch._C._is_tracing, False),
        (torch._C._are_functorch_transforms_active, False),
        (torch._C._len_torch_dispatch_stack, 0),
        (torch._C._len_torch_function_stack, 0),
        (partial(getattr, forward_ad, "_current_level"), -1),
    ],
)


def read(name: str, x: Array) -> Operand:
    # Under torch.compile, run this function with the compiler disabled. That breaks the graph, so
    # the call is really made each time and is not recorded.
    if torch.compiler.is_dynamo_compiling():
        operand: Operand = torch.compiler.disable(read)(name, x)
        return operand
    if _is_traced(x):
        raise ValueError(
            f"{name} is being traced or transformed, and the result would be recorded as a "
            "constant. Use argpeak.torch for max, min, topk and max pooling, and make any other "
            "call outside"
        )
    if type(x).__torch_dispatch__ is not Tensor.__torch_dispatch__:
        raise TypeError(
            f"{name} is a {type(x).__name__}, whose elements only PyTorch can read. "
            "Pass a plain tensor, and any mask as where="
        )
    return Operand(x)


def _is_traced(x: Array) -> bool:
    if not isinstance(x, Tensor) or torch._C._is_tracing():
        return True
    if torch._C._functorch.is_functorch_wrapped_tensor(x):
        return True
    if not (torch._C._len_torch_dispatch_stack() or torch._C._len_torch_function_stack()):
        return False
    from torch.fx.experimental.proxy_tensor import get_proxy_mode

    return get_proxy_mode() is not None


def _check_storage(name: str, x: Array) -> None:
    """Raises an error if x reaches past the end of its storage, where reading it could crash.

    PyTorch lets a storage shrink while tensors still use it. Sharded training does so to free
    memory.
    """
    if x.is_nested or x.numel() == 0:
        return
    last = x.storage_offset() + sum((n - 1) * s for n, s in zip(x.shape, x.stride(), strict=True))
    needed, held = (last + 1) * x.element_size(), x.untyped_storage().nbytes()
    if needed > held:
        raise ValueError(
            f"{name} needs {needed} bytes, but its storage has been resized to {held}. "
            "Restore its contents first"
        )


def library_of(_: Array) -> DLPackLibrary:
    return _Torch(torch)


class _Torch(DLPackLibrary):
    has_generator = True

    def export(self, name: str, x: Array) -> object:
        # torch.compile cannot trace a DLPack export, so the export runs outside the compiled graph.
        if torch.compiler.is_dynamo_compiling():
            return torch.compiler.disable(self.export)(name, x)
        if x.is_complex():
            raise TypeError(
                f"{name} is complex, which has no order. Pass {name}.abs() or {name}.real"
            )
        if x.layout != torch.strided:
            raise ValueError(
                f"{name} has layout {x.layout}; it must be dense: pass {name}.to_dense()"
            )
        _check_storage(name, x)
        # An ordinary CPU tensor takes a shortcut. The general path below makes several more calls
        # into PyTorch, and each costs microseconds when its code is not in the CPU's cache.
        if type(x) is Tensor and x.is_cpu and not x.is_neg():
            # If the shortcut fails, the general path tries again and gives a clearer error.
            with suppress(BufferError, RuntimeError):
                return torch.to_dlpack(x)
        # PyTorch can mark a view as negated without changing its memory. DLPack cannot express that
        # mark, so resolve_neg() computes the negated values.
        plain = (x.detach() if x.requires_grad else x).resolve_neg()
        # PyTorch exports a CUDA tensor only while the tensor's GPU is the current device.
        with torch.cuda.device(x.device) if x.is_cuda else nullcontext():
            return super().export(name, plain)

    def export_output(self, name: str, out: Array) -> object:
        if out.requires_grad or out.is_neg():
            raise ValueError(f"{name} requires grad or is a negated view; it must be plain")
        if not out.is_inference():
            torch.autograd.graph.increment_version(out)
        return self.export(name, out)

    def result(self, result: Any) -> Array:
        if torch.compiler.is_dynamo_compiling():
            return torch.compiler.disable(self.result)(result)
        # Passing a ready capsule takes half as long as letting PyTorch call __dlpack__().
        return torch.from_dlpack(result.capsule(False))

    def allocator(self, x: Array) -> Allocator:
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
        return int(torch.cuda.current_stream(x.device).cuda_stream)

    def check_gradient_is_kept(self, name: str, x: Array, is_in_torch: bool) -> None:
        alternative = "argpeak.torch" if is_in_torch else "PyTorch's own functions"
        if x.requires_grad and torch.is_grad_enabled():
            raise ValueError(
                f"{name} requires grad, and the values would have none. Pass {name}.detach(), "
                f"or use {alternative} for autograd"
            )
        # In forward-mode differentiation, x carries a tangent. argpeak's results would have none,
        # which PyTorch would silently treat as a derivative of zero.
        if forward_ad.unpack_dual(x).tangent is not None:
            raise ValueError(
                f"{name} has a tangent. Use {alternative} for forward-mode derivatives"
            )
