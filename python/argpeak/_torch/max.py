"""Defines the PyTorch custom operators behind argpeak.torch's max, min and topk.

Each operator is made of functions that compute it, allocate its results (which also gives tracing
their shapes), compute its gradient, save what the gradient needs, and run it under vmap. An "along"
operator works along one dim, and an "of_all" operator reduces the whole tensor.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from argpeak._calls.operation import REDUCE, TOPK, Operation
from argpeak._torch.operators import define


def _checked_dim(ndim: int, dim: int) -> int:
    rank = ndim or 1
    if not -rank <= dim < rank:
        raise IndexError(f"dim is {dim}, but must be from {-rank} to {rank - 1}")
    return int(dim % rank)


def _reduced(x: Tensor, dim: int, keepdim: bool) -> tuple[Tensor, Tensor]:
    dim, shape = _checked_dim(x.ndim, dim), list(x.shape)
    shape[dim : dim + 1] = [1] if keepdim and x.ndim else []
    return x.new_empty(shape), x.new_empty(shape, dtype=torch.int64)


def _selected(x: Tensor, dim: int, k: int, _: bool) -> tuple[Tensor, Tensor]:
    dim, shape = _checked_dim(x.ndim, dim), list(x.shape)
    # Under torch.export, k or the length may be a symbol whose value depends on the data. An `if`
    # on such a symbol cannot be exported, but torch._check_value can.
    for holds in (k >= 0, k <= shape[dim]):
        torch._check_value(
            holds, lambda: f"k is {k}, but must be from 0 to the dim's length, {x.shape[dim]}"
        )
    shape[dim] = k
    return x.new_empty(shape), x.new_empty(shape, dtype=torch.int64)


def _fill(out: tuple[Tensor, Tensor], operation: Operation, **request: Any) -> Any:
    """Runs an operation into the tensors `out`, bypassing argpeak's public functions.

    Those functions check whether x has a forward-mode tangent. That check fails inside a custom
    operator, which runs below PyTorch's autograd layer.
    """
    return operation.run(request | {"out": out})


def _topk(x: Tensor, dim: int, k: int, largest: bool) -> Any:
    out = _selected(x, dim, k, largest)
    if largest:
        return _fill(out, TOPK, x=x, k=k, axis=dim)
    # PyTorch sorts NaN above every number, so the k smallest include NaNs only if there are fewer
    # than k numbers. First search without the NaNs, which leaves the index -1 in any unfilled
    # place. Those places are given to NaNs below.
    _, indices = _fill(out, TOPK, x=x, k=k, axis=dim, order="min", nan="omit")
    # On the CPU, return early if no place is unfilled. On a GPU that test is skipped, because
    # reading its answer would make the CPU wait for the GPU.
    if (
        not x.is_floating_point()
        or k == 0
        or (x.is_cpu and not (indices.select(dim, -1) < 0).any())
    ):
        return out
    _, nans_first = _fill(_selected(x, dim, k, largest), TOPK, x=x, k=k, axis=dim)
    is_left_over = indices < 0
    nans = nans_first.gather(dim, (is_left_over.cumsum(dim) - 1).clamp(min=0))
    indices.copy_(torch.where(is_left_over, nans, indices))
    return out[0].copy_(x.gather(dim, indices)), indices


def _keep_along(ctx: Any, inputs: Any, output: Any) -> None:
    x, ctx.dim, *ctx.options = inputs
    ctx.shape = x.shape
    ctx.save_for_backward(output[1])


def _along_gradient(ctx: Any, grad: Tensor, _: Any) -> Any:
    (indices,) = ctx.saved_tensors
    if indices.ndim < len(ctx.shape):
        grad, indices = grad.unsqueeze(ctx.dim), indices.unsqueeze(ctx.dim)
    return (
        grad.new_zeros(ctx.shape).scatter_(ctx.dim, indices, grad),
        None,
        *[None] * len(ctx.options),
    )


def _along_batched(operator: Callable[..., Any], x: Tensor, dim: int, *options: Any) -> Any:
    if x.ndim == 1:
        return operator(x[:, None], 1, False)
    return operator(x, _checked_dim(x.ndim - 1, dim) + 1, *options)


def _keep_all(ctx: Any, inputs: Any, output: Any) -> None:
    ctx.save_for_backward(inputs[0], output)


def _shared_gradient(ctx: Any, grad: Tensor) -> Tensor:
    """Computes the gradient of max or min over the whole tensor.

    As in PyTorch, it is divided equally among all the elements that tie for the result.
    """
    x, best = ctx.saved_tensors
    equals = (x == best) | x.isnan()
    return torch.where(equals, grad / equals.sum(), 0)


def _define(order: str) -> tuple[Any, Any]:
    rules = {"order": order, "returns": "values_and_indices"}

    def run_along(x: Tensor, dim: int, keepdim: bool) -> Any:
        out, axis = _reduced(x, dim, keepdim), dim if x.ndim else None
        return _fill(out, REDUCE, x=x, axis=axis, keepdims=keepdim, **rules)

    def run_on_all(x: Tensor) -> Tensor:
        out = (x.new_empty(()), x.new_empty((), dtype=torch.int64))
        return _fill(out, REDUCE, x=x, **rules)[0]

    schema = "(Tensor x, SymInt dim, bool keepdim) -> (Tensor, Tensor)"
    along = define(
        f"{order}_along", schema, run_along, _reduced, _along_gradient, _keep_along, _along_batched
    )
    of_all = define(
        f"{order}_of_all",
        "(Tensor x) -> Tensor",
        run_on_all,
        lambda x: x.new_empty(()),
        _shared_gradient,
        _keep_all,
        lambda _, x: along(x.reshape(len(x), x.shape[1:].numel()), 1, False)[0],
    )
    return along, of_all


max_along, max_of_all = _define("max")
min_along, min_of_all = _define("min")
topk = define(
    "topk",
    "(Tensor x, SymInt dim, SymInt k, bool largest) -> (Tensor, Tensor)",
    _topk,
    _selected,
    _along_gradient,
    _keep_along,
    _along_batched,
)
