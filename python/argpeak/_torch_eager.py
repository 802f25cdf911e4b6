"""Pooling that goes around the operators, whose dispatch costs as much as a megabyte of work."""

import functools
from itertools import chain
from typing import Any

import torch
from torch import Tensor, to_dlpack

from argpeak import _native, _torch_pool


class _Prepared:
    """The requests and the layouts of results for inputs of one shape and strides."""

    def __init__(self, shape: torch.Size, strides: tuple[int, ...], *window: Any) -> None:
        x = torch.empty_strided(shape, strides, device="meta")
        values, taps = _torch_pool.pooled_with_taps(x, True, *window)
        input_size = list(shape[-len(window[0]) :])
        self.arguments = (input_size, *window)
        self.pooled = (values.shape, values.stride())
        self.tap_dtype = taps.dtype
        self.unpooled = (shape, _torch_pool.unpooled(values, taps, input_size).stride())
        self.options = dict(zip(_torch_pool.WINDOW, window, strict=True), index="window")

    def forward(self, x: Tensor, keeps_taps: bool) -> list[Tensor]:
        out = [x.new_empty_strided(*self.pooled)]
        if keeps_taps:
            out.append(x.new_empty_strided(*self.pooled, dtype=self.tap_dtype))
        request = {"x": to_dlpack(x), "out": tuple(map(to_dlpack, out)), "gives_winners": True}
        _native.pool({**self.options, **request, "return_indices": keeps_taps})
        return out

    def backward(self, grad: Tensor, taps: Tensor) -> Tensor:
        out = grad.new_empty_strided(*self.unpooled)
        request = {"grad": to_dlpack(grad), "indices": to_dlpack(taps), "out": (to_dlpack(out),)}
        _native.unpool(
            {**self.options, **request, "input_size": self.arguments[0], "is_out_new": True}
        )
        return out


_prepared = functools.lru_cache(maxsize=256)(_Prepared)


def _is_plain(x: Tensor) -> bool:
    """Whether x is real memory, and nothing records or transforms the operators that it meets."""
    return (
        not torch.compiler.is_compiling()
        and type(x) is Tensor
        and x.is_cpu
        and torch._C._has_storage(x)
        and not (x.is_nested or x.is_quantized or x.is_complex())
        and not (x._is_zerotensor() or x.is_neg())
        and not torch._C._is_tracing()
        and not torch._C._len_torch_dispatch_stack()
        and not torch._C._are_functorch_transforms_active()
    )


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, prepared: _Prepared) -> Tensor:
        values, taps = prepared.forward(x, True)
        ctx.prepared = prepared
        ctx.save_for_backward(taps)
        return values

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        (taps,) = ctx.saved_tensors
        if not torch.is_grad_enabled() and _is_plain(grad):
            return ctx.prepared.backward(grad, taps), None
        return _torch_pool.max_pool_taps_backward(grad, taps, *ctx.prepared.arguments), None


def pooled_values(x: Tensor, *window: Any) -> Any:
    needs_gradient = x.requires_grad and torch.is_grad_enabled()
    *sizes, ceil_mode = window
    # The dispatcher converts other spellings, such as True, which a cache would take for 1.
    if not (_is_plain(x) and type(ceil_mode) is bool and {*map(type, chain(*sizes))} == {int}):
        return _torch_pool.max_pool_with_taps(x, needs_gradient, *window)[0]
    prepared = _prepared(x.shape, x.stride(), *window)
    return _Pool.apply(x, prepared) if needs_gradient else prepared.forward(x, False)[0]
