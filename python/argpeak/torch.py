"""Drop-in pooling, max, min and topk for PyTorch. convert() puts them into a whole model.

A value is always the winning element, whether or not its index or gradient is wanted.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

import torch
from torch import Tensor

from argpeak._ops.docs import documented
from argpeak._torch_calls import adaptive_pool as _adaptive_pool
from argpeak._torch_calls import pool as _pool
from argpeak._torch_calls import reduce as _reduce
from argpeak._torch_calls import topk as _topk
from argpeak._torch_calls import unpool as _unpool

__all__ = [
    "AdaptiveMaxPool1d",
    "AdaptiveMaxPool2d",
    "AdaptiveMaxPool3d",
    "MaxPool1d",
    "MaxPool2d",
    "MaxPool3d",
    "MaxUnpool1d",
    "MaxUnpool2d",
    "MaxUnpool3d",
    "adaptive_max_pool1d",
    "adaptive_max_pool2d",
    "adaptive_max_pool3d",
    "convert",
    "max",
    "max_pool1d",
    "max_pool2d",
    "max_pool3d",
    "max_unpool1d",
    "max_unpool2d",
    "max_unpool3d",
    "min",
    "topk",
]

_Size: TypeAlias = int | Sequence[int]
_Lengths: TypeAlias = int | Sequence[int | None] | None
_Model = TypeVar("_Model", bound=torch.nn.Module)

torch.fx.wrap("_adaptive_pool")
torch.fx.wrap("_pool")
torch.fx.wrap("_reduce")
torch.fx.wrap("_topk")
torch.fx.wrap("_unpool")


@documented
def convert(model: _Model) -> _Model:
    """Makes every MaxPool and AdaptiveMaxPool layer of the model argpeak's, and returns the model.

    Each layer stays the same object, with its hooks, and the state dict is unchanged. Subclasses,
    MaxUnpool layers and calls of torch.nn.functional are left alone.

    argpeak has run on x86-64 CPUs, and on Arm under emulation. Its CUDA code has run only on a
    stand-in driver, never on a GPU. On any other device, such as mps, the layers raise an error.

    model           A torch.nn.Module.
    returns         The same object.

    >>> argpeak.torch.convert(torch.nn.Sequential(torch.nn.MaxPool2d(2)))[0].__module__
    'argpeak.torch'
    """
    for module in model.modules():
        if type(module) in _REPLACEMENTS:
            module.__class__ = _REPLACEMENTS[type(module)]
    return model


def max(
    input: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    axis: int | None = None,
    keepdims: bool = False,
) -> Any:
    """As torch.max: the largest element or, along dim, (values, indices).

    >>> argpeak.torch.max(torch.tensor([[1.0, 7, 3]]), dim=1).indices
    tensor([1])
    """
    return _reduce("max", input, _one_dim(dim, axis), keepdim or keepdims)


def min(
    input: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    axis: int | None = None,
    keepdims: bool = False,
) -> Any:
    """As torch.min: the smallest element or, along dim, (values, indices).

    >>> argpeak.torch.min(torch.tensor([[1.0, 7, 3]]), dim=1).indices
    tensor([0])
    """
    return _reduce("min", input, _one_dim(dim, axis), keepdim or keepdims)


def topk(
    input: Tensor,
    k: int | Tensor,
    dim: int | None = None,
    largest: bool = True,
    sorted: bool = True,
    *,
    axis: int | None = None,
) -> Any:
    """As torch.topk, and always sorted. k may be a tensor that holds one integer.

    >>> argpeak.torch.topk(torch.tensor([1.0, 7, 3]), 2).values
    tensor([7., 3.])
    """
    dim = _one_dim(dim, axis)
    return _topk(input, k, -1 if dim is None else dim, largest)


def max_pool1d(
    input: Tensor,
    kernel_size: _Size,
    stride: _Size | None = None,
    padding: _Size = 0,
    dilation: _Size = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """As torch.nn.functional.max_pool1d.

    >>> argpeak.torch.max_pool1d(torch.rand(1, 3, 8), 2).shape
    torch.Size([1, 3, 4])
    """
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
    """As torch.nn.functional.max_pool2d.

    >>> argpeak.torch.max_pool2d(torch.rand(1, 3, 8, 8), 2).shape
    torch.Size([1, 3, 4, 4])
    """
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
    """As torch.nn.functional.max_pool3d.

    >>> argpeak.torch.max_pool3d(torch.rand(1, 3, 8, 8, 8), 2).shape
    torch.Size([1, 3, 4, 4, 4])
    """
    return _pool(3, input, (kernel_size, stride, padding, dilation), ceil_mode, return_indices)


def adaptive_max_pool1d(input: Tensor, output_size: _Lengths, return_indices: bool = False) -> Any:
    """As torch.nn.functional.adaptive_max_pool1d.

    >>> argpeak.torch.adaptive_max_pool1d(torch.rand(1, 3, 8), 5).shape
    torch.Size([1, 3, 5])
    """
    return _adaptive_pool(1, input, output_size, return_indices)


def adaptive_max_pool2d(input: Tensor, output_size: _Lengths, return_indices: bool = False) -> Any:
    """As torch.nn.functional.adaptive_max_pool2d.

    >>> argpeak.torch.adaptive_max_pool2d(torch.rand(1, 3, 8, 8), 5).shape
    torch.Size([1, 3, 5, 5])
    """
    return _adaptive_pool(2, input, output_size, return_indices)


def adaptive_max_pool3d(input: Tensor, output_size: _Lengths, return_indices: bool = False) -> Any:
    """As torch.nn.functional.adaptive_max_pool3d.

    >>> argpeak.torch.adaptive_max_pool3d(torch.rand(1, 3, 8, 8, 8), 5).shape
    torch.Size([1, 3, 5, 5, 5])
    """
    return _adaptive_pool(3, input, output_size, return_indices)


def max_unpool1d(
    input: Tensor,
    indices: Tensor,
    kernel_size: _Size,
    stride: _Size | None = None,
    padding: _Size = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """As torch.nn.functional.max_unpool1d, but each index must be -1 or in its own window.

    >>> values, indices = argpeak.torch.max_pool1d(torch.rand(1, 3, 8), 2, return_indices=True)
    >>> argpeak.torch.max_unpool1d(values, indices, 2).shape
    torch.Size([1, 3, 8])
    """
    return _unpool(1, input, indices, (kernel_size, stride, padding), output_size)


def max_unpool2d(
    input: Tensor,
    indices: Tensor,
    kernel_size: _Size,
    stride: _Size | None = None,
    padding: _Size = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """As torch.nn.functional.max_unpool2d, but each index must be -1 or in its own window.

    >>> values, indices = argpeak.torch.max_pool2d(torch.rand(1, 3, 8, 8), 2, return_indices=True)
    >>> argpeak.torch.max_unpool2d(values, indices, 2).shape
    torch.Size([1, 3, 8, 8])
    """
    return _unpool(2, input, indices, (kernel_size, stride, padding), output_size)


def max_unpool3d(
    input: Tensor,
    indices: Tensor,
    kernel_size: _Size,
    stride: _Size | None = None,
    padding: _Size = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """As torch.nn.functional.max_unpool3d, but each index must be -1 or in its own window.

    >>> x = torch.rand(1, 3, 8, 8, 8)
    >>> values, indices = argpeak.torch.max_pool3d(x, 2, return_indices=True)
    >>> argpeak.torch.max_unpool3d(values, indices, 2).shape
    torch.Size([1, 3, 8, 8, 8])
    """
    return _unpool(3, input, indices, (kernel_size, stride, padding), output_size)


class MaxPool1d(torch.nn.MaxPool1d):
    """As torch.nn.MaxPool1d.

    >>> argpeak.torch.MaxPool1d(2)(torch.rand(1, 3, 8)).shape
    torch.Size([1, 3, 4])
    """

    def forward(self, input: Tensor) -> Any:
        return _forward(1, self, input)


class MaxPool2d(torch.nn.MaxPool2d):
    """As torch.nn.MaxPool2d.

    >>> argpeak.torch.MaxPool2d(2)(torch.rand(1, 3, 8, 8)).shape
    torch.Size([1, 3, 4, 4])
    """

    def forward(self, input: Tensor) -> Any:
        return _forward(2, self, input)


class MaxPool3d(torch.nn.MaxPool3d):
    """As torch.nn.MaxPool3d.

    >>> argpeak.torch.MaxPool3d(2)(torch.rand(1, 3, 8, 8, 8)).shape
    torch.Size([1, 3, 4, 4, 4])
    """

    def forward(self, input: Tensor) -> Any:
        return _forward(3, self, input)


class AdaptiveMaxPool1d(torch.nn.AdaptiveMaxPool1d):
    """As torch.nn.AdaptiveMaxPool1d.

    >>> argpeak.torch.AdaptiveMaxPool1d(5)(torch.rand(1, 3, 8)).shape
    torch.Size([1, 3, 5])
    """

    def forward(self, input: Tensor) -> Any:
        return _adaptive_pool(1, input, self.output_size, self.return_indices)


class AdaptiveMaxPool2d(torch.nn.AdaptiveMaxPool2d):
    """As torch.nn.AdaptiveMaxPool2d.

    >>> argpeak.torch.AdaptiveMaxPool2d(5)(torch.rand(1, 3, 8, 8)).shape
    torch.Size([1, 3, 5, 5])
    """

    def forward(self, input: Tensor) -> Any:
        return _adaptive_pool(2, input, self.output_size, self.return_indices)


class AdaptiveMaxPool3d(torch.nn.AdaptiveMaxPool3d):
    """As torch.nn.AdaptiveMaxPool3d.

    >>> argpeak.torch.AdaptiveMaxPool3d(5)(torch.rand(1, 3, 8, 8, 8)).shape
    torch.Size([1, 3, 5, 5, 5])
    """

    def forward(self, input: Tensor) -> Any:
        return _adaptive_pool(3, input, self.output_size, self.return_indices)


class MaxUnpool1d(torch.nn.MaxUnpool1d):
    """As torch.nn.MaxUnpool1d, but each index must be -1 or in its own window.

    >>> values, indices = argpeak.torch.max_pool1d(torch.rand(1, 3, 8), 2, return_indices=True)
    >>> argpeak.torch.MaxUnpool1d(2)(values, indices).shape
    torch.Size([1, 3, 8])
    """

    def forward(
        self, input: Tensor, indices: Tensor, output_size: Sequence[int] | None = None
    ) -> Tensor:
        return max_unpool1d(
            input, indices, self.kernel_size, self.stride, self.padding, output_size
        )


class MaxUnpool2d(torch.nn.MaxUnpool2d):
    """As torch.nn.MaxUnpool2d, but each index must be -1 or in its own window.

    >>> values, indices = argpeak.torch.max_pool2d(torch.rand(1, 3, 8, 8), 2, return_indices=True)
    >>> argpeak.torch.MaxUnpool2d(2)(values, indices).shape
    torch.Size([1, 3, 8, 8])
    """

    def forward(
        self, input: Tensor, indices: Tensor, output_size: Sequence[int] | None = None
    ) -> Tensor:
        return max_unpool2d(
            input, indices, self.kernel_size, self.stride, self.padding, output_size
        )


class MaxUnpool3d(torch.nn.MaxUnpool3d):
    """As torch.nn.MaxUnpool3d, but each index must be -1 or in its own window.

    >>> x = torch.rand(1, 3, 8, 8, 8)
    >>> values, indices = argpeak.torch.max_pool3d(x, 2, return_indices=True)
    >>> argpeak.torch.MaxUnpool3d(2)(values, indices).shape
    torch.Size([1, 3, 8, 8, 8])
    """

    def forward(
        self, input: Tensor, indices: Tensor, output_size: Sequence[int] | None = None
    ) -> Tensor:
        return max_unpool3d(
            input, indices, self.kernel_size, self.stride, self.padding, output_size
        )


_REPLACEMENTS = {
    layer.__base__: layer
    for layer in (
        MaxPool1d,
        MaxPool2d,
        MaxPool3d,
        AdaptiveMaxPool1d,
        AdaptiveMaxPool2d,
        AdaptiveMaxPool3d,
    )
}


def _forward(spatial: int, layer: Any, x: Tensor) -> Any:
    window = (layer.kernel_size, layer.stride, layer.padding, layer.dilation)
    return _pool(spatial, x, window, layer.ceil_mode, layer.return_indices)


def _one_dim(dim: int | None, axis: int | None) -> int | None:
    if dim is not None and axis is not None:
        raise TypeError("dim and axis are two names of one argument; give one")
    return axis if dim is None else dim
