"""Pooling that goes around the operators, whose dispatch costs as much as a megabyte of work.

A layer's tensors sweep the caches, so every line here runs cold, and costs about a microsecond.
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
    """The requests and the layouts of results for inputs of one shape and strides."""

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
    """Whether x is real memory, and nothing records or transforms the operators that it meets."""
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


# Function.apply's own Python only serves the transforms that is_plain has ruled out.
_apply = super(torch.autograd.Function, _Pool).apply


def pooled_values(spatial: int, x: Tensor, window: tuple[Any, ...], ceil_mode: bool) -> Any:
    """None if the call needs the operator."""
    if not (is_plain(x) and type(ceil_mode) is bool):
        return None
    if {*map(type, window)} != {int}:
        window = pool.checked_window(spatial, x, window)
        # The dispatcher converts other spellings, such as True, which a cache would take for 1.
        if {*map(type, chain(*window))} != {int}:
            return None
    prepared = _prepared(x.shape, x.stride(), spatial, ceil_mode, *window)
    if x.requires_grad and torch.is_grad_enabled():
        return _apply(x, prepared)
    values = x.new_empty_strided(*prepared.pooled)
    _native.pool(dict(prepared.forward, x=to_dlpack(x), out=(to_dlpack(values),)))
    return values
