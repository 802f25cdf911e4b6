"""The custom operators behind argpeak.torch.max, with their shapes and gradients."""

from typing import Any

import torch
from torch import Tensor

import argpeak


def _reduced(x: Tensor, dim: int, keepdim: bool) -> tuple[Tensor, Tensor]:
    rank = x.ndim or 1
    if not -rank <= dim < rank:
        raise IndexError(f"dim is {dim}, but must be from {-rank} to {rank - 1}")
    shape = list(x.shape)
    shape[dim % rank : dim % rank + 1] = [1] if keepdim and x.ndim else []
    return x.new_empty(shape), x.new_empty(shape, dtype=torch.int64)


@torch.library.custom_op("argpeak::max_along", mutates_args=())
def max_along(x: Tensor, dim: int, keepdim: bool) -> tuple[Tensor, Tensor]:
    out = _reduced(x, dim, keepdim)
    argpeak.max(x.detach(), dim if x.ndim else None, keepdims=keepdim, return_indices=True, out=out)
    return out


def _keep_along(ctx: Any, inputs: Any, output: Any) -> None:
    x, ctx.dim, keepdim = inputs
    ctx.shape = x.shape
    ctx.is_dropped = not keepdim and x.ndim > 0
    ctx.save_for_backward(output[1])


def _along_gradient(ctx: Any, grad: Tensor, _: Any) -> Any:
    (indices,) = ctx.saved_tensors
    if ctx.is_dropped:
        grad, indices = grad.unsqueeze(ctx.dim), indices.unsqueeze(ctx.dim)
    return grad.new_zeros(ctx.shape).scatter_(ctx.dim, indices, grad), None, None


@torch.library.custom_op("argpeak::max_of_all", mutates_args=())
def max_of_all(x: Tensor) -> Tensor:
    return argpeak.max(x.detach(), return_indices=True).values


def _keep_all(ctx: Any, inputs: Any, output: Any) -> None:
    ctx.save_for_backward(inputs[0], output)


def _shared_gradient(ctx: Any, grad: Tensor) -> Tensor:
    """Without a dim, torch.max shares the gradient among equals."""
    x, largest = ctx.saved_tensors
    equals = (x == largest) | x.isnan()
    return torch.where(equals, grad / equals.sum(), 0)


max_along.register_fake(_reduced)
max_along.register_autograd(_along_gradient, setup_context=_keep_along)
max_of_all.register_fake(lambda x: x.new_empty(()))
max_of_all.register_autograd(_shared_gradient, setup_context=_keep_all)
