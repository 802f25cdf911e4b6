"""Drop-in pooling and max for PyTorch, with autograd and torch.compile.

A value is always the winning element, whether or not its index or gradient is wanted.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import torch
from torch import Tensor

from argpeak import _torch_eager, _torch_max, _torch_pool
from argpeak._libraries import check_has_no_tangent

__all__ = ["MaxPool1d", "MaxPool2d", "MaxPool3d", "max", "max_pool1d", "max_pool2d", "max_pool3d"]

_Size: TypeAlias = int | Sequence[int]


def max(
    input: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    axis: int | None = None,
    keepdims: bool = False,
) -> Any:
    """As torch.max: the largest element or, along dim, (values, indices)."""
    check_has_no_tangent("input", input)
    if dim is not None and axis is not None:
        raise TypeError("dim and axis are two names of one argument; give one")
    dim, keepdim = axis if dim is None else dim, keepdim or keepdims
    if isinstance(dim, Tensor):
        raise TypeError(
            "dim is a tensor, but must be an integer. For two tensors use torch.maximum"
        )
    if dim is None:
        if keepdim:
            raise ValueError("keepdim is True, which needs a dim")
        return _torch_max.max_of_all(input)
    return torch.return_types.max(_torch_max.max_along(input, dim, keepdim))


def max_pool1d(
    input: Tensor,
    kernel_size: _Size,
    stride: _Size | None = None,
    padding: _Size = 0,
    dilation: _Size = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """As torch.nn.functional.max_pool1d."""
    return _pool(1, input, (kernel_size, stride, padding, dilation), ceil_mode, return_indices)


def max_pool2d(
    input: Tensor,
    kernel_size: _Size,
    stride: _Size | None = None,
    padding: _Size = 0,
    dilation: _Size = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """As torch.nn.functional.max_pool2d."""
    return _pool(2, input, (kernel_size, stride, padding, dilation), ceil_mode, return_indices)


def max_pool3d(
    input: Tensor,
    kernel_size: _Size,
    stride: _Size | None = None,
    padding: _Size = 0,
    dilation: _Size = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """As torch.nn.functional.max_pool3d."""
    return _pool(3, input, (kernel_size, stride, padding, dilation), ceil_mode, return_indices)


class MaxPool1d(torch.nn.MaxPool1d):
    """As torch.nn.MaxPool1d."""

    def forward(self, input: Tensor) -> Any:
        return _forward(1, self, input)


class MaxPool2d(torch.nn.MaxPool2d):
    """As torch.nn.MaxPool2d."""

    def forward(self, input: Tensor) -> Any:
        return _forward(2, self, input)


class MaxPool3d(torch.nn.MaxPool3d):
    """As torch.nn.MaxPool3d."""

    def forward(self, input: Tensor) -> Any:
        return _forward(3, self, input)


def _forward(spatial: int, layer: Any, x: Tensor) -> Any:
    window = (layer.kernel_size, layer.stride, layer.padding, layer.dilation)
    return _pool(spatial, x, window, layer.ceil_mode, layer.return_indices)


@torch.fx.wrap
def _pool(
    spatial: int, x: Tensor, window: tuple[Any, ...], ceil_mode: bool, return_indices: bool
) -> Any:
    if not return_indices:
        values = _torch_eager.pooled_values(spatial, x, window, ceil_mode)
        if values is not None:
            return values
    sizes = (*_torch_pool.checked_window(spatial, x, window), ceil_mode)
    if x.layout != torch.strided:
        raise ValueError(f"input has layout {x.layout}; it must be dense: pass input.to_dense()")
    check_has_no_tangent("input", x)
    if return_indices:
        return _torch_pool.max_pool(x, *sizes)
    return _torch_pool.max_pool_with_taps(x, x.requires_grad and torch.is_grad_enabled(), *sizes)[0]
