"""A shortcut for max pooling of ordinary CPU tensors in PyTorch's eager mode.

It calls argpeak's C++ module directly, instead of through the custom operators in pool.py.
PyTorch's dispatch of such an operator takes as long as pooling about a megabyte. The Python here is
kept short too: between two calls, a model's other layers push it out of the CPU's caches, so each
line costs about a microsecond.

A "tap" is a position within a pooling window. For the gradient, each window's winning tap is saved,
which takes less memory than a full index.
"""

import functools
from itertools import chain
from typing import Any

import torch
from torch import Tensor, to_dlpack
from torch._C import (
    _are_functorch_transforms_active,
    _has_storage,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch.autograd import forward_ad
from torch.compiler import is_compiling

from argpeak import _native
from argpeak._torch import pool


class _Prepared:
    """Holds what can be worked out once for a given input shape, strides and window: the arguments
    for the forward and backward calls, and the shapes and strides of their results.
    """

    def __init__(self, *arguments: Any) -> None:
        shape, strides, spatial, ceil_mode, *given = arguments
        x = torch.empty_strided(shape, strides, device="meta")
        window = (*pool.checked_window(spatial, x, given), ceil_mode)
        values, taps = pool.pooled_with_taps(x, True, *window)
        input_size = list(shape[-spatial:])
        self.arguments = (input_size, *window)
        self.pooled = (values.shape, values.stride())
        self.tap_dtype = taps.dtype
        self.unpooled = (shape, pool.unpooled(values, taps, input_size).stride())
        options = pool.options_for(window, "window")
        self.forward = options | {"gives_winners": True}
        self.backward = options | {"input_size": input_size, "is_out_new": True}


_prepared = functools.lru_cache(maxsize=256)(_Prepared)


def is_plain(x: Tensor) -> bool:
    """Tells whether the shortcut is safe for x.

    It must be an ordinary CPU tensor with its values in memory. No compiler, tracer or transform
    may be active, since it would not see the C++ call.
    """
    return (
        not is_compiling()
        and type(x) is Tensor
        and x.is_cpu
        and _has_storage(x)
        and not (
            x.is_nested or x.is_quantized or x.is_complex() or x._is_zerotensor() or x.is_neg()
        )
        and not (_is_tracing() or _len_torch_dispatch_stack() or _are_functorch_transforms_active())
        and forward_ad._current_level < 0
    )


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, prepared: _Prepared) -> Tensor:
        values = x.new_empty_strided(*prepared.pooled)
        taps = x.new_empty_strided(*prepared.pooled, dtype=prepared.tap_dtype)
        out = (to_dlpack(values), to_dlpack(taps))
        _native.pool(dict(prepared.forward, x=to_dlpack(x), out=out, return_indices=True))
        ctx.prepared = prepared
        ctx.save_for_backward(taps)
        return values

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        (taps,), prepared = ctx.saved_tensors, ctx.prepared
        if torch.is_grad_enabled() or not is_plain(grad):
            return pool.max_pool_taps_backward(grad, taps, *prepared.arguments), None
        result = grad.new_empty_strided(*prepared.unpooled)
        out = (to_dlpack(result),)
        _native.pool_backward(
            dict(prepared.backward, grad=to_dlpack(grad), indices=to_dlpack(taps), out=out)
        )
        return result, None


# Skip the Python wrapper in Function.apply, and call the C++ method under it. That wrapper only
# serves torch.func's transforms, which is_plain() has ruled out.
_apply = super(torch.autograd.Function, _Pool).apply


def pooled_values(spatial: int, x: Tensor, window: tuple[Any, ...], ceil_mode: bool) -> Any:
    """Max-pools x by the shortcut, and returns the values.

    If the shortcut does not apply it returns None, and the caller must use the custom operator.
    """
    if not (is_plain(x) and type(ceil_mode) is bool):
        return None
    if {*map(type, window)} != {int}:
        window = pool.checked_window(spatial, x, window)
        # Sizes that are not plain ints are left to the operator, which converts or refuses them.
        # They must not reach the cache, where True, for example, would match an entry for 1.
        if {*map(type, chain(*window))} != {int}:
            return None
    prepared = _prepared(x.shape, x.stride(), spatial, ceil_mode, *window)
    if x.requires_grad and torch.is_grad_enabled():
        return _apply(x, prepared)
    values = x.new_empty_strided(*prepared.pooled)
    _native.pool(dict(prepared.forward, x=to_dlpack(x), out=(to_dlpack(values),)))
    return values
