"""PyTorch's tensors."""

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

# From now on the native module takes a tensor itself, if it gets these answers.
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
    # The compiler then leaves the call out of its graph, and runs it each time.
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
    """PyTorch lets a storage shrink under its tensors, as sharded training does to free memory."""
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
        if torch.compiler.is_dynamo_compiling():  # It cannot trace DLPack.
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
        # Between other work, each question to PyTorch costs microseconds.
        if type(x) is Tensor and x.is_cpu and not x.is_neg():
            with suppress(BufferError, RuntimeError):  # The checks below name the cause.
                return torch.to_dlpack(x)
        # DLPack has no flag for a negation that PyTorch has put off.
        plain = (x.detach() if x.requires_grad else x).resolve_neg()
        # PyTorch exports only from its current device.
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
        return torch.from_dlpack(result.capsule(False))  # Half the protocol's time.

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
        # PyTorch would silently take the values' derivative as zero.
        if forward_ad.unpack_dual(x).tangent is not None:
            raise ValueError(
                f"{name} has a tangent. Use {alternative} for forward-mode derivatives"
            )
