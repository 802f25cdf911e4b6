"""The custom operators behind argpeak.torch, each with its shapes for tracing and its gradient."""

from typing import Any

import torch
from torch import Tensor

import argpeak


def _like(x: Tensor, lengths: list[int], dtype: Any) -> Tensor:
    """x with other spatial lengths. Running and tracing both allocate here, so strides agree."""
    spatial = len(lengths)
    is_channels_last = (
        spatial > 1
        and x.ndim == spatial + 2
        and 0 < x.stride(1) < x.stride(-1)
        and all(x.stride(axis) >= x.stride(axis + 1) for axis in range(2, spatial + 1))
    )
    if not is_channels_last:
        return x.new_empty([*x.shape[:-spatial], *lengths], dtype=dtype)
    return x.new_empty([x.shape[0], *lengths, x.shape[1]], dtype=dtype).movedim(-1, 1).detach()


def _pooled(x: Tensor, *window: Any) -> tuple[Tensor, Tensor]:
    *sizes, ceil_mode = window
    lengths = []
    for length, kernel, stride, padding, dilation in zip(
        x.shape[-len(sizes[0]) :], *sizes, strict=True
    ):
        room = length + 2 * padding - dilation * (kernel - 1) - 1
        count = (room + (stride - 1 if ceil_mode else 0)) // stride + 1
        if ceil_mode and (count - 1) * stride >= length + padding:
            count -= 1
        # The call itself refuses a window that does not fit, with the numbers.
        lengths.append(count if count > 0 else 0)
    return _like(x, lengths, x.dtype), _like(x, lengths, torch.int64)


@torch.library.custom_op("argpeak::max_pool", mutates_args=())
def max_pool(
    x: Tensor,
    kernel: list[int],
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    ceil_mode: bool,
) -> tuple[Tensor, Tensor]:
    window = (kernel, stride, padding, dilation)
    out = _pooled(x, *window, ceil_mode)
    argpeak.max_pool(x.detach(), *window, ceil_mode=ceil_mode, return_indices=True, out=out)
    return out


def _unpooled(grad: Tensor, indices: Tensor, input_size: list[int], *_: Any) -> Tensor:
    return _like(indices, input_size, grad.dtype)


@torch.library.custom_op("argpeak::max_pool_backward", mutates_args=())
def max_pool_backward(
    grad: Tensor,
    indices: Tensor,
    input_size: list[int],
    kernel: list[int],
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    ceil_mode: bool,
) -> Tensor:
    window = (kernel, stride, padding, dilation)
    out = _unpooled(grad, indices, input_size)
    argpeak.max_pool_backward(
        grad.detach(), indices, input_size, *window, ceil_mode=ceil_mode, out=out
    )
    return out


def _keep_pool(ctx: Any, inputs: Any, output: Any) -> None:
    x, *ctx.window = inputs
    ctx.input_size = list(x.shape[-len(ctx.window[0]) :])
    ctx.save_for_backward(output[1])


def _pool_gradient(ctx: Any, grad: Tensor, _: Any) -> Any:
    return max_pool_backward(grad, *ctx.saved_tensors, ctx.input_size, *ctx.window), *[None] * 5


def _keep_backward(ctx: Any, inputs: Any, output: Any) -> None:
    ctx.spatial = len(inputs[2])
    ctx.save_for_backward(inputs[1])


def _second_gradient(ctx: Any, grad: Tensor) -> Any:
    (indices,) = ctx.saved_tensors
    won = grad.flatten(-ctx.spatial).gather(-1, indices.flatten(-ctx.spatial).clamp(min=0))
    return won.view(indices.shape).masked_fill(indices < 0, 0), *[None] * 7


max_pool.register_fake(_pooled)
max_pool.register_autograd(_pool_gradient, setup_context=_keep_pool)
max_pool_backward.register_fake(_unpooled)
max_pool_backward.register_autograd(_second_gradient, setup_context=_keep_backward)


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
