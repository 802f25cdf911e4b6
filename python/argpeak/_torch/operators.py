"""What the custom operators share: their registration, and PyTorch's transforms."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._C._functorch import TransformType, get_interpreter_stack
from torch.autograd import forward_ad


def define(
    name: str, schema: str, run: Any, shapes: Any, gradient: Any, keep: Any, batched: Any
) -> Any:
    """batched(operator, *arguments) gets tensors with the batch first, and gives such results."""
    operator = torch.library.custom_op(f"argpeak::{name}", run, mutates_args=(), schema=schema)
    operator.register_fake(shapes)
    operator.register_autograd(gradient, setup_context=keep)

    def under_vmap(info: Any, dims: Any, *arguments: Any) -> Any:
        moved = [
            _batch_first(one, dim, info.batch_size)
            for one, dim in zip(arguments, dims, strict=True)
        ]
        results = batched(operator, *moved)
        if isinstance(results, Tensor):
            return results, 0
        # A result that nobody asked for is one empty axis.
        return results, tuple(0 if one.ndim == results[0].ndim else None for one in results)

    operator.register_vmap(under_vmap)
    return operator


def _batch_first(argument: Any, dim: Any, size: int) -> Any:
    if not isinstance(argument, Tensor):
        return argument
    return argument.expand(size, *argument.shape) if dim is None else argument.movedim(dim, 0)


def with_leading_axes(operator: Callable[..., Any], *arguments: Any) -> Any:
    """The batching rule of an operator that takes any number of them."""
    return operator(*arguments)


def takes_derivatives_itself() -> bool:
    """Whether forward mode or torch.func is at work. They cannot use a custom operator's gradient,
    so the operator then only finds the winners, and PyTorch's own gather takes them."""
    if forward_ad._current_level >= 0:
        return True
    if not torch._C._are_functorch_transforms_active():
        return False
    return torch.compiler.is_compiling() or any(
        one.key() != TransformType.Vmap for one in get_interpreter_stack()
    )


def is_for_pytorch(x: Tensor) -> bool:
    """Whether its own operators stand in: for a quantized tensor, and for the ONNX exporter."""
    is_recording = torch.compiler.is_compiling() or torch.jit.is_tracing()
    return bool(x.is_quantized or (is_recording and torch.onnx.is_in_onnx_export()))


def check_input(x: Tensor) -> None:
    if x.device.type not in ("cpu", "cuda", "meta"):
        raise RuntimeError(
            f"input is on '{x.device}', but argpeak runs PyTorch's tensors only on cpu and cuda. "
            "Keep PyTorch's own layer there"
        )
    if x.layout != torch.strided:
        raise ValueError(f"input has layout {x.layout}; it must be dense: pass input.to_dense()")


def gathered(planes: Tensor, indices: Tensor, spatial: int, otherwise: Tensor | int = 0) -> Tensor:
    """Each index's element of its plane, or `otherwise` for -1."""
    # Batched gradients lack flatten().
    flat, places = (
        one.reshape(*one.shape[:-spatial], math.prod(one.shape[-spatial:]))
        for one in (planes, indices)
    )
    return torch.where(
        indices < 0, otherwise, flat.gather(-1, places.clamp(min=0)).view(indices.shape)
    )
