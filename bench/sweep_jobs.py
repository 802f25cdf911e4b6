"""Random jobs of 1 to 8 MB, each with the calls that NumPy and PyTorch users would make."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import ml_dtypes
import numpy as np
import torch

import argpeak
import argpeak.torch
from frameworks import forward_and_backward, to_torch
from workloads import Array, Form

T = TypeVar("T")
FLOATS = ["float32"] * 4 + ["float64", "float16", "bfloat16"]
INTEGERS = ["uint8", "int8", "int16", "uint16", "int32", "int64"]
# Kernel and stride, the commonest twice.
WINDOWS = [(2, 2), (3, 2)] * 2 + [(2, 1), (3, 1), (5, 1), (7, 1), (5, 2), (3, 3), (4, 4), (8, 8)]
SIDES = {1: (50, 20000), 2: (7, 400), 3: (8, 48)}


@dataclass(frozen=True)
class Job:
    name: str
    inputs: Sequence[Array]
    ours: Form
    peers: Sequence[Form]


class Draw:
    """With `is_awkward`, jobs get the layouts, options and values that benchmarks tend to skip."""

    def __init__(self, seed: int, is_awkward: bool) -> None:
        self.rng = np.random.default_rng(seed)
        self.is_awkward = is_awkward

    def among(self, options: Sequence[T]) -> T:
        return options[int(self.rng.integers(len(options)))]

    def sometimes(self) -> bool:
        return self.is_awkward and self.among([True, False, False])

    def length(self, least: float, most: float) -> int:
        """Each power of two is as likely as the next."""
        return round(2 ** self.rng.uniform(math.log2(least), math.log2(most)))

    def type_and_size(self, names: Sequence[str]) -> tuple[np.dtype[Any], int]:
        name = self.among(names)
        dtype = np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name)
        return dtype, self.length(1e6, 8e6) // dtype.itemsize

    def array(self, dtype: np.dtype[Any], shape: Sequence[int]) -> tuple[Array, str]:
        if dtype.kind in "iu":
            return np.frombuffer(self.rng.bytes(math.prod(shape) * dtype.itemsize), dtype).reshape(
                shape
            ).copy(), ""
        x = self.rng.standard_normal(shape, np.float32)
        if self.is_awkward and self.among([True, False]):
            special = self.among([np.nan, -np.inf, -0.0])
            x[self.rng.random(shape, np.float32) < 0.2] = special
            return x.astype(dtype), f" a fifth {special}"
        is_relu = self.among([True, False, False])
        return (np.maximum(x, 0) if is_relu else x).astype(dtype), " relu" * is_relu

    def rules(self) -> dict[str, Any]:
        options = [("ties", "last"), ("index_dtype", "int32")]
        return {name: value for name, value in options if self.sometimes()}


def _stack(draw: Draw, length: int, columns: int) -> tuple[Array, str]:
    dtype, size = draw.type_and_size(FLOATS + INTEGERS)
    columns = max(min(columns, size // length), 1)
    return draw.array(dtype, (max(size // (length * columns), 1), length, columns))


def _view(draw: Draw) -> tuple[Array, str]:
    dtype, size = draw.type_and_size(FLOATS + INTEGERS)
    shape = [max(round(size**share), 2) for share in draw.rng.dirichlet([2] * 4)]
    x, data = draw.array(dtype, shape)
    axis = draw.among(range(4))
    views: dict[str, Callable[[], Array]] = {
        "dense": lambda: x,
        "transposed": lambda: x.transpose(draw.rng.permutation(4)),
        "reversed": lambda: np.flip(x, axis),
        "cropped": lambda: x[tuple(slice(n // 8, n - n // 8) for n in shape)],
    }
    kind = draw.among(list(views))
    x = views[kind]()
    return x, f"{data} {kind} {x.strides}"


def reduction(draw: Draw) -> Job:
    axis: Any = 1
    if draw.is_awkward:
        x, data = _view(draw)
        axis = tuple(sorted(draw.rng.permutation(4)[: draw.among([1, 1, 2, 3])].tolist()))
    else:
        columns = draw.among([1, 1, draw.length(2, 16), draw.length(16, 2000)])
        x, data = _stack(draw, draw.length(2, 4000), columns)
    # PyTorch has no negative strides, and neither peer has indices over several axes.
    t = to_torch(x if min(x.strides) > 0 else x.copy())
    axes = list(np.atleast_1d(axis))
    size = math.prod(x.shape[one] for one in axes)

    def rows(array: Any, library: Any) -> Any:
        return library.moveaxis(array, axes, list(range(-len(axes), 0))).reshape(-1, size)

    with_indices = [lambda: rows(x, np).argmax(1), lambda: rows(t, torch).max(1)]
    if len(axes) == 1:
        with_indices = [partial(x.argmax, axes[0]), partial(t.max, axes[0])]
    peers: dict[str, Sequence[Form]] = {
        "argmax": with_indices,
        "argmin": with_indices,
        "max": [lambda: x.max(axis), lambda: t.amax(axis)],
        "absmax": [lambda: np.abs(x).max(axis), lambda: t.abs().amax(axis)],
        "minmax": [lambda: (x.min(axis), x.max(axis)), lambda: (t.amin(axis), t.amax(axis))],
    }
    op = draw.among(["argmax", "max", *peers])
    options = draw.rules()
    if op == "max" and draw.among([True, False]):
        options["return_indices"], peers[op] = True, with_indices
    name = f"{op} {x.dtype}{x.shape}{data} axis {axis} {options}"
    return Job(name, [x], partial(getattr(argpeak, op), x, axis, **options), peers[op])


def topk(draw: Draw) -> Job:
    length = draw.length(8, 200000)
    x, data = _stack(draw, length, draw.among([1, 1, 1, draw.length(2, 500)]))
    k, options = draw.length(2, min(length // 2, 2000)), draw.rules()
    name = f"topk {k} {x.dtype}{x.shape}{data} {options}"
    return Job(
        name, [x], partial(argpeak.topk, x, k, 1, **options), [partial(to_torch(x).topk, k, 1)]
    )


def _images(draw: Draw, names: Sequence[str], spatial: int) -> tuple[Array, str, dict[str, Any]]:
    """An input, its description, and the options of its windows."""
    dtype, size = draw.type_and_size(names)
    choices = [window for window in WINDOWS if spatial < 3 or window[0] < 4]
    windows = [draw.among(choices)] * spatial
    if draw.sometimes():
        windows = [draw.among(choices) for _ in windows]
    sides = [max(draw.length(*SIDES[spatial]), 8)] * spatial
    channels = max(min(draw.among([1, 3, 4, 16, 24, 64, 96, 256]), size // math.prod(sides)), 1)
    batch = max(size // (channels * math.prod(sides)), 1)
    is_last, is_padded = draw.among([True, False]), draw.among([True, False])
    x, data = draw.array(dtype, (batch, *sides, channels) if is_last else (batch, channels, *sides))
    options = {
        "kernel": [kernel for kernel, _ in windows],
        "stride": [stride for _, stride in windows],
        "padding": [(kernel - 1) // 2 * is_padded for kernel, _ in windows],
        "ceil_mode": draw.sometimes(),
        "layout": "channels_last" if is_last else "channels_first",
    }
    return x, f"{x.dtype}{x.shape}{data}", options


def _as_torch(x: Array, options: dict[str, Any]) -> Any:
    return to_torch(x).movedim(-1, 1) if options["layout"] == "channels_last" else to_torch(x)


def _torch_window(options: dict[str, Any]) -> list[Any]:
    dilation = [1] * len(options["kernel"])
    return [
        options["kernel"],
        options["stride"],
        options["padding"],
        dilation,
        options["ceil_mode"],
    ]


def pooling(draw: Draw) -> Job:
    spatial, with_indices = draw.among([1, 2, 2, 2, 2, 3]), draw.among([True, False])
    x, name, options = _images(draw, [*FLOATS, "uint8"], spatial)
    theirs = getattr(torch.nn.functional, f"max_pool{spatial}d")
    peer = partial(theirs, _as_torch(x, options), *_torch_window(options), with_indices)
    options |= draw.rules() | {"return_indices": with_indices}
    if any(options["padding"]) and draw.sometimes():
        options["padding"] = "same"
    op = "min_pool" if draw.sometimes() else "max_pool"
    return Job(f"{op} {name} {options}", [x], partial(getattr(argpeak, op), x, **options), [peer])


def training(draw: Draw) -> Job:
    x, name, options = _images(draw, ["float32", "float32", "bfloat16"], 2)
    t, aten = _as_torch(x, options), torch.ops.aten
    op = draw.among(["max_pool_backward", "max_pool_backward", "max_unpool", "adaptive_max_pool"])
    if op == "adaptive_max_pool":
        size = [draw.among([1, 3, 7])] * 2
        ours = partial(
            argpeak.adaptive_max_pool, x, size, layout=options["layout"], return_indices=True
        )
        return Job(
            f"{op} {name} {size} {options['layout']}",
            [x],
            ours,
            [partial(aten.adaptive_max_pool2d, t, size)],
        )
    pooled = argpeak.max_pool(x, return_indices=True, **options)
    values, indices = (_as_torch(part, options) for part in pooled)
    if op == "max_unpool":
        peer = partial(aten.max_unpool2d, values, indices, t.shape[2:])
    else:
        peer = partial(
            aten.max_pool2d_with_indices_backward, values, t, *_torch_window(options), indices
        )
    ours = partial(getattr(argpeak, op), *pooled, t.shape[2:], **options)
    return Job(f"{op} {name} {options}", pooled, ours, [peer])


def layer(draw: Draw) -> Job:
    x, name, options = _images(draw, ["float32", "bfloat16"], 2)
    *sizes, ceil_mode = _torch_window(options)
    ours, theirs = (
        forward_and_backward(module.MaxPool2d(*sizes, ceil_mode=ceil_mode), _as_torch(x, options))
        for module in (argpeak.torch, torch.nn)
    )
    return Job(f"MaxPool2d {name} {options}", [x], ours, [theirs])


GROUPS = {"reduce": reduction, "topk": topk, "pool": pooling, "train": training, "layer": layer}
