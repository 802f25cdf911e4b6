"""Chooses how each call of argpeak.torch is carried out.

A call goes to a direct shortcut (_eager), to one of argpeak's custom operators (_max and _pool), or
to PyTorch's own function. It takes the fastest of these that works with whatever is active, such as
autograd, torch.compile or an ONNX export. `spatial` is the number of pooled axes.

Do not rename this module or its functions: pickled torch.fx graphs refer to them by name.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from argpeak._torch import eager as _eager
from argpeak._torch import max as _max
from argpeak._torch import pool as _pool
from argpeak._torch.operators import (
    check_input,
    gathered,
    is_for_pytorch,
    takes_derivatives_itself,
)


def _needs_gradient(x: Tensor) -> bool:
    return bool(x.requires_grad and torch.is_grad_enabled())


def _as_autocast_would(x: Tensor) -> Tensor:
    """Converts a 16-bit float tensor to float32 if CPU autocast is on.

    PyTorch's autocast does so for its own 3-D pooling and for unpooling, and the results' types
    must match.
    """
    is_cast = (
        x.is_cpu and x.dtype in (torch.float16, torch.bfloat16) and torch.is_autocast_enabled("cpu")
    )
    return x.float() if is_cast else x


def _winners(x: Tensor, spatial: int, found: Any, with_indices: bool) -> Any:
    values, indices = found
    values = gathered(x, indices, spatial, values)
    return (values, indices) if with_indices else values


def pool(
    spatial: int, x: Tensor, window: tuple[Any, ...], ceil_mode: bool, with_indices: bool
) -> Any:
    if not with_indices:
        x = _as_autocast_would(x) if spatial == 3 else x
        values = _eager.pooled_values(spatial, x, window, ceil_mode)
        if values is not None:
            return values
    if is_for_pytorch(x):
        own = getattr(functional, f"max_pool{spatial}d")
        return own(x, *window, ceil_mode=ceil_mode, return_indices=with_indices)
    sizes = (*_pool.checked_window(spatial, x, window), ceil_mode)
    check_input(x)
    if takes_derivatives_itself():
        return _winners(x, spatial, _pool.max_pool(x.detach(), *sizes), with_indices)
    if with_indices:
        return _pool.max_pool(x, *sizes)
    return _pool.max_pool_with_taps(x, _needs_gradient(x), *sizes)[0]


def adaptive_pool(spatial: int, x: Tensor, output_size: Any, with_indices: bool) -> Any:
    if is_for_pytorch(x):
        return getattr(functional, f"adaptive_max_pool{spatial}d")(x, output_size, with_indices)
    _pool.check_rank(spatial, x)
    check_input(x)
    is_each = isinstance(output_size, (list, tuple)) or getattr(output_size, "ndim", 0) > 0
    given = output_size if is_each else [output_size] * spatial
    if len(given) != spatial or any(size is not None and size < 1 for size in given):
        raise ValueError(
            f"output_size is {output_size!r}, but must be 1 or {spatial} lengths over 0, or None"
        )
    sizes = [
        own if size is None else size for size, own in zip(given, x.shape[-spatial:], strict=True)
    ]
    if spatial == 3:
        x = _as_autocast_would(x)
    if takes_derivatives_itself():
        return _winners(x, spatial, _pool.adaptive_max_pool(x.detach(), sizes), with_indices)
    if _eager.is_plain(x) and not _needs_gradient(x):
        found = _pool.run_adaptive(x, sizes, with_indices)
    else:
        found = _pool.adaptive_max_pool(x, sizes)
    return found if with_indices else found[0]


def unpool(
    spatial: int, x: Tensor, indices: Tensor, window: tuple[Any, ...], output_size: Any
) -> Tensor:
    if is_for_pytorch(x):
        return getattr(functional, f"max_unpool{spatial}d")(x, indices, *window, output_size)
    *sizes, dilation = _pool.checked_window(spatial, x, (*window, 1))
    check_input(x)
    pooled = x.shape[-spatial:]
    least = [
        (n - 1) * step + taps - 2 * pad for n, taps, step, pad in zip(pooled, *sizes, strict=True)
    ]
    if output_size is not None and len(output_size) not in (spatial, x.ndim):
        raise ValueError(
            f"output_size is {output_size!r}, but must have {spatial} or {x.ndim} lengths"
        )
    lengths = least if output_size is None else list(output_size[-spatial:])
    # `least` is the size that the windows cover. If output_size is smaller, the last window reached
    # past the end of the input, so the pooling must have used ceil_mode=True.
    kernel, stride, padding = sizes
    is_short = [length < own for length, own in zip(lengths, least, strict=True)]
    arguments = (lengths, kernel, stride, padding, dilation, any(is_short))
    x = _as_autocast_would(x)
    if takes_derivatives_itself():
        return gathered(x, _pool.sources(indices, *arguments)[1], spatial)
    return _pool.max_unpool(x, indices, *arguments)


def reduce(order: str, x: Tensor, dim: int | None, keepdim: bool) -> Any:
    own = getattr(torch, order)
    if isinstance(dim, Tensor):
        raise TypeError(
            f"dim is a tensor, but must be an integer. For two tensors use torch.{order}imum"
        )
    if dim is None and keepdim:
        raise ValueError("keepdim is True, which needs a dim")
    if is_for_pytorch(x):
        return own(x) if dim is None else own(x, dim, keepdim)
    check_input(x)
    if dim is None:
        # Without a dim, PyTorch divides the derivative among all the tied elements, which a gather
        # of one index cannot do. So under a transform, PyTorch's own function is used.
        is_transformed = takes_derivatives_itself() or torch._C._are_functorch_transforms_active()
        return own(x) if is_transformed else getattr(_max, f"{order}_of_all")(x)
    along, pair = getattr(_max, f"{order}_along"), getattr(torch.return_types, order)
    if not takes_derivatives_itself():
        return pair(along(x, dim, keepdim))
    indices = along(x.detach(), dim, True)[1]
    results = (x.gather(dim, indices), indices)
    return pair(results if keepdim else tuple(one.squeeze(dim) for one in results))


def _count(k: int | Tensor) -> Any:
    """Converts k to a number if it is a tensor.

    Under torch.export, item() gives a symbol that stands for the value at run time.
    """
    # Under torch.jit.trace, even a size such as x.shape[0] is a tensor. Leave it so, because item()
    # would record its present value as a constant.
    if not isinstance(k, Tensor) or torch.jit.is_tracing():
        return k
    if k.numel() != 1 or k.is_floating_point() or k.is_complex() or k.dtype == torch.bool:
        raise TypeError(
            f"k is a tensor of {k.dtype} with shape {tuple(k.shape)}, but must hold one integer"
        )
    return k.item()


def topk(x: Tensor, k: int | Tensor, dim: int, largest: bool) -> Any:
    if is_for_pytorch(x) or x.ndim == 0:
        return torch.topk(x, k, dim, largest)
    check_input(x)
    k = _count(k)
    if not takes_derivatives_itself():
        return torch.return_types.topk(_max.topk(x, dim, k, largest))
    indices = _max.topk(x.detach(), dim, k, largest)[1]
    return torch.return_types.topk((x.gather(dim, indices), indices))
