"""Registers argpeak's PyTorch custom operators, and decides when they can be used."""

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
    """Registers the custom operator argpeak::`name`, and returns it.

    `run` computes it, and `shapes` gives empty results of the right shapes for tracing. `gradient`
    is its backward function, and `keep` saves what that needs. Under vmap, batched(operator,
    *arguments) is called with the batch as the first axis of every tensor, and must return results
    in that form.
    """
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
        # An optional result that was not requested is an empty 1-D placeholder. It has no batch
        # axis, so report None for it.
        return results, tuple(0 if one.ndim == results[0].ndim else None for one in results)

    operator.register_vmap(under_vmap)
    return operator


def _batch_first(argument: Any, dim: Any, size: int) -> Any:
    if not isinstance(argument, Tensor):
        return argument
    return argument.expand(size, *argument.shape) if dim is None else argument.movedim(dim, 0)


def with_leading_axes(operator: Callable[..., Any], *arguments: Any) -> Any:
    """The vmap rule for an operator that accepts any number of leading axes.

    The batch is just one more such axis, so the operator is called as it is.
    """
    return operator(*arguments)


def takes_derivatives_itself() -> bool:
    """Tells whether forward-mode differentiation, or a torch.func transform such as grad, is
    active.

    Those cannot use a custom operator's gradient. The caller then uses the operator only to find
    the indices, and fetches the values with torch.gather, which PyTorch can differentiate itself.
    vmap alone does not count, except while compiling.
    """
    if forward_ad._current_level >= 0:
        return True
    if not torch._C._are_functorch_transforms_active():
        return False
    return torch.compiler.is_compiling() or any(
        one.key() != TransformType.Vmap for one in get_interpreter_stack()
    )


def is_for_pytorch(x: Tensor) -> bool:
    """Tells whether the call must go to PyTorch's built-in operator instead of argpeak's.

    That is so for a quantized tensor, and during an export to ONNX.
    """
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
    """Looks up each index in its own plane, and gives `otherwise` where the index is -1.

    A plane is the last `spatial` axes of `planes`, such as one channel of an image. An index counts
    through that plane as if it were flattened.
    """
    # Use reshape() because flatten() is not supported when autograd computes a batch of gradients.
    flat, places = (
        one.reshape(*one.shape[:-spatial], math.prod(one.shape[-spatial:]))
        for one in (planes, indices)
    )
    return torch.where(
        indices < 0, otherwise, flat.gather(-1, places.clamp(min=0)).view(indices.shape)
    )
