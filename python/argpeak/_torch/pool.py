"""Defines the PyTorch custom operators behind argpeak.torch's pooling, with shapes and gradients.

A window's "winner" is its largest element. `max_pool` returns each winner's int64 index within its
channel's plane, as PyTorch does. `max_pool_with_taps` is for callers that do not want indices. It
records only the winner's "tap", which is its position within the window and usually fits a byte.
That is enough for the gradient. With keeps_taps=False it records nothing.

`spatial` is the number of pooled axes, and `window` holds the options that are named in WINDOW.
"""

import math
from typing import Any

import torch
from torch import Tensor

from argpeak._calls.operation import POOL, POOL_BACKWARD, UNPOOL, Operation
from argpeak._torch.operators import define, gathered, with_leading_axes

WINDOW = ("kernel", "stride", "padding", "dilation", "ceil_mode")
_SIZES = "SymInt[] kernel, SymInt[] stride, SymInt[] padding, SymInt[] dilation, bool ceil_mode"


def check_rank(spatial: int, x: Tensor) -> None:
    if x.ndim not in (spatial + 1, spatial + 2):
        raise ValueError(f"input has {x.ndim} axes, but must have {spatial + 1} or {spatial + 2}")


def checked_window(spatial: int, x: Tensor, window: Any) -> tuple[tuple[int, ...], ...]:
    """Checks a layer's kernel, stride, padding and dilation, and returns each as a tuple with an
    entry for every pooled axis.
    """
    check_rank(spatial, x)
    kernel, stride, padding, dilation = window
    is_default = stride is None or (isinstance(stride, (list, tuple)) and len(stride) == 0)
    return (
        _per_axis("kernel_size", kernel, spatial, 1),
        _per_axis("stride", kernel if is_default else stride, spatial, 1),
        _per_axis("padding", padding, spatial, 0),
        _per_axis("dilation", dilation, spatial, 1),
    )


def _per_axis(name: str, size: Any, spatial: int, least: int) -> tuple[int, ...]:
    if type(size) is int and size >= least:
        return (size,) * spatial
    entries = tuple(size) if isinstance(size, (list, tuple)) else (size,)
    if len(entries) not in (1, spatial) or any(
        isinstance(entry, (str, float)) or entry < least for entry in entries
    ):
        raise ValueError(
            f"{name} is {size!r}, but must be 1 or {spatial} integers of at least {least}"
        )
    return entries if len(entries) == spatial else entries * spatial


def options_for(window: Any, index: str) -> dict[str, Any]:
    """Returns the options that argpeak's forward and backward calls share.

    For adaptive pooling, `window` is empty. `index` is "plane" for PyTorch's indices, or "window"
    for taps.
    """
    return dict(zip(WINDOW, window, strict=False), index=index)


def _like(x: Tensor, lengths: list[int], dtype: Any) -> Tensor:
    """Allocates a tensor like x, but with other lengths along the pooled axes.

    It is channels-last if x is. The real operators and their tracing versions both allocate here,
    so their strides agree.
    """
    spatial, shape, strides = len(lengths), x.shape, x.stride()
    is_channels_last = (
        spatial > 1
        and len(shape) == spatial + 2
        and 0 < strides[1] < strides[-1]
        and all(strides[axis] >= strides[axis + 1] for axis in range(2, spatial + 1))
    )
    if not is_channels_last:
        return x.new_empty([*shape[:-spatial], *lengths], dtype=dtype)
    order = (0, *range(2, spatial + 2), 1)
    return torch.empty_permuted([*shape[:2], *lengths], order, dtype=dtype, device=x.device)


def _lengths(x: Tensor, *window: Any) -> list[int]:
    *sizes, ceil_mode = window
    lengths = []
    for length, kernel, stride, padding, dilation in zip(
        x.shape[-len(sizes[0]) :], *sizes, strict=True
    ):
        room = length + 2 * padding - dilation * (kernel - 1) - 1
        count = (room + (stride - 1 if ceil_mode else 0)) // stride + 1
        if ceil_mode and (count - 1) * stride >= length + padding:
            count -= 1
        # If the window does not fit, use the length 0 and raise nothing here. The C++ call raises
        # an error that quotes the sizes.
        lengths.append(count if count > 0 else 0)
    return lengths


def _pooled(x: Tensor, *window: Any) -> tuple[Tensor, Tensor]:
    lengths = _lengths(x, *window)
    return _like(x, lengths, x.dtype), _like(x, lengths, torch.int64)


def pooled_with_taps(x: Tensor, keeps_taps: bool, *window: Any) -> tuple[Tensor, Tensor]:
    lengths = _lengths(x, *window)
    dtype = torch.uint8 if math.prod(window[0]) < 256 else torch.int64
    taps = _like(x, lengths, dtype) if keeps_taps else x.new_empty(0, dtype=dtype)
    return _like(x, lengths, x.dtype), taps


def _pool(x: Tensor, window: Any, out: tuple[Tensor, ...], index: str, **more: Any) -> None:
    request = options_for(window, index) | more | {"gives_winners": True}
    POOL.run(request | {"x": x, "return_indices": len(out) == 2, "out": out})


def _max_pool(x: Tensor, *window: Any) -> tuple[Tensor, Tensor]:
    out = _pooled(x, *window)
    _pool(x, window, out, "plane")
    return out


def _max_pool_with_taps(x: Tensor, keeps_taps: bool, *window: Any) -> tuple[Tensor, Tensor]:
    out = pooled_with_taps(x, keeps_taps, *window)
    _pool(x, window, out if keeps_taps else out[:1], "window")
    return out


def unpooled(grad: Tensor, indices: Tensor, input_size: list[int], *_: Any) -> Tensor:
    return _like(indices, input_size, grad.dtype)


def _backward(index: str, operation: Operation = POOL_BACKWARD) -> Any:
    def run(grad: Tensor, indices: Tensor, input_size: list[int], *window: Any) -> Tensor:
        out = unpooled(grad, indices, input_size)
        request = options_for(window, index) | {"input_size": input_size, "is_out_new": True}
        operation.run(request | {operation.inputs[0]: grad, "indices": indices, "out": (out,)})
        return out

    return run


def _keep_winners(ctx: Any, inputs: Any, output: Any) -> None:
    ctx.window = inputs[-len(WINDOW) :]
    ctx.input_size = list(inputs[0].shape[-len(ctx.window[0]) :])
    # With keeps_taps=False no winners were recorded, but a gradient may still be wanted: a graph
    # traced for inference may later be trained, and vmap hides that x requires grad. In that case
    # save x, so that the backward pass can find the winners again.
    ctx.lacks_winners = inputs[1] is False
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(inputs[0] if ctx.lacks_winners else output[1])


def _gradient(backward: Any, other_inputs: int) -> Any:
    def run(ctx: Any, grad: Tensor | None, _: Any) -> Any:
        (winners,) = ctx.saved_tensors
        if ctx.lacks_winners:
            winners = max_pool_with_taps(winners.detach(), True, *ctx.window)[1]
        if grad is not None:
            grad = backward(grad, winners, ctx.input_size, *ctx.window)
        return grad, *[None] * other_inputs

    return run


def _keep_indices(ctx: Any, inputs: Any, output: Any) -> None:
    _, indices, ctx.input_size, *ctx.window = inputs
    ctx.save_for_backward(indices)


def _second_gradient(ctx: Any, grad: Tensor) -> Any:
    return gathered(grad, ctx.saved_tensors[0], len(ctx.input_size)), *[None] * (
        2 + len(ctx.window)
    )


def _second_gradient_of_taps(ctx: Any, grad: Tensor) -> Any:
    (taps,) = ctx.saved_tensors
    rest, indices, weight = taps.long(), 0, 1
    for axis in range(-1, -len(ctx.input_size) - 1, -1):
        kernel, stride, padding, dilation = (sizes[axis] for sizes in ctx.window[:4])
        starts = torch.arange(taps.shape[axis], device=taps.device) * stride - padding
        indices = indices + (starts.view(-1, *[1] * ~axis) + rest % kernel * dilation) * weight
        rest, weight = rest // kernel, weight * ctx.input_size[axis]
    # `rest` is 0 for every valid tap. Anything else comes from the mark for a window without a
    # winner (-1, or 255 in a byte), and is turned into the index -1.
    return gathered(grad, torch.where(rest == 0, indices, -1), len(ctx.input_size)), *[None] * 7


def _adaptively_pooled(x: Tensor, output_size: list[int]) -> tuple[Tensor, Tensor]:
    return _like(x, output_size, x.dtype), _like(x, output_size, torch.int64)


def run_adaptive(x: Tensor, output_size: list[int], has_indices: bool = True) -> Any:
    out = _adaptively_pooled(x, output_size) if has_indices else (_like(x, output_size, x.dtype),)
    _pool(x, (), out, "plane", output_size=output_size)
    return out


def _keep_adaptive(ctx: Any, inputs: Any, output: Any) -> None:
    ctx.input_size = list(inputs[0].shape[-len(inputs[1]) :])
    ctx.save_for_backward(output[1])


def _adaptive_gradient(ctx: Any, grad: Tensor, _: Any) -> Any:
    return adaptive_max_pool_backward(grad, ctx.saved_tensors[0], ctx.input_size), None


def sources(indices: Tensor, input_size: list[int], *window: Any) -> tuple[Tensor, Tensor]:
    """Works out which window supplies each element of an unpooled result.

    It returns (numbers, source). `numbers` has the pooled plane's shape, and numbers the windows
    from 0. `source` has the unpooled shape, and holds the number of the window whose value lands on
    each element, or -1 if none does.
    """
    lengths = indices.shape[-len(input_size) :]
    numbers = torch.arange(math.prod(lengths), device=indices.device).view(lengths)
    return numbers, max_unpool(
        numbers.add(1).expand(indices.shape), indices, input_size, *window
    ) - 1


def _unpool_gradient(ctx: Any, grad: Tensor) -> Any:
    (indices,), spatial = ctx.saved_tensors, len(ctx.input_size)
    # If overlapping windows have the same winner, unpooling writes only the last window's value
    # there. So the other windows must get no gradient.
    if any(taps > step for taps, step in zip(*ctx.window[:2], strict=True)):
        numbers, kept = sources(indices, ctx.input_size, *ctx.window)
        indices = torch.where(gathered(kept, indices, spatial) == numbers, indices, -1)
    return gathered(grad, indices, spatial), *[None] * 7


def _operator(name: str, schema: str, run: Any, shapes: Any, gradient: Any, keep: Any) -> Any:
    return define(name, schema, run, shapes, gradient, keep, with_leading_axes)


_SCHEMA = f"(Tensor grad, Tensor indices, SymInt[] input_size, {_SIZES}) -> Tensor"
max_pool_backward = _operator(
    "max_pool_backward", _SCHEMA, _backward("plane"), unpooled, _second_gradient, _keep_indices
)
max_pool_taps_backward = _operator(
    "max_pool_taps_backward",
    _SCHEMA,
    _backward("window"),
    unpooled,
    _second_gradient_of_taps,
    _keep_indices,
)
max_pool = _operator(
    "max_pool",
    f"(Tensor x, {_SIZES}) -> (Tensor, Tensor)",
    _max_pool,
    _pooled,
    _gradient(max_pool_backward, 5),
    _keep_winners,
)
max_pool_with_taps = _operator(
    "max_pool_with_taps",
    f"(Tensor x, bool keeps_taps, {_SIZES}) -> (Tensor, Tensor)",
    _max_pool_with_taps,
    pooled_with_taps,
    _gradient(max_pool_taps_backward, 6),
    _keep_winners,
)
adaptive_max_pool_backward = _operator(
    "adaptive_max_pool_backward",
    "(Tensor grad, Tensor indices, SymInt[] input_size) -> Tensor",
    _backward("plane"),
    unpooled,
    _second_gradient,
    _keep_indices,
)
adaptive_max_pool = _operator(
    "adaptive_max_pool",
    "(Tensor x, SymInt[] output_size) -> (Tensor, Tensor)",
    run_adaptive,
    _adaptively_pooled,
    _adaptive_gradient,
    _keep_adaptive,
)
max_unpool = _operator(
    "max_unpool",
    _SCHEMA.replace("grad", "values"),
    _backward("plane", UNPOOL),
    unpooled,
    _unpool_gradient,
    _keep_indices,
)
