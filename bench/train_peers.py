"""The backward pass, adaptive pooling and the PyTorch layer, beside PyTorch in the same format."""

from functools import partial
from typing import Any

import torch

import argpeak
import argpeak.torch
from frameworks import forward_and_backward, to_torch
from measure import Own, plain_call
from workloads import Array, Form, Workload

GENERAL = ["PyTorch"]


def _is_last(workload: Workload) -> bool:
    return workload.args.get("layout") == "channels_last"


def _tensor(workload: Workload, x: Array) -> Any:
    return to_torch(x).movedim(-1, 1) if _is_last(workload) else to_torch(x)


def _window(workload: Workload) -> list[list[int]]:
    args = workload.args
    return [args["kernel"], [args["stride"]] * 2, [args["padding"]] * 2]


def _layer(workload: Workload, module: Any) -> Form:
    return forward_and_backward(module.MaxPool2d(*_window(workload)), _tensor(workload, workload.x))


def _pooled(workload: Workload) -> Any:
    return argpeak.max_pool(workload.x, **workload.args, return_indices=True)


def ours(workload: Workload) -> Own:
    if workload.op == "MaxPool2d":
        return _layer(workload, argpeak.torch), [workload.x, _pooled(workload).values]
    if workload.op == "adaptive_max_pool":
        return plain_call(workload)
    pooled, size = _pooled(workload), _tensor(workload, workload.x).shape[2:]
    values, indices = pooled
    return partial(argpeak.max_pool_backward, values, indices, size, **workload.args), pooled


def _torch(workload: Workload) -> Form:
    x, aten = _tensor(workload, workload.x), torch.ops.aten
    if workload.op == "MaxPool2d":
        return _layer(workload, torch.nn)
    if workload.op == "adaptive_max_pool":
        return partial(aten.adaptive_max_pool2d, x, workload.args["output_size"])
    values, indices = (_tensor(workload, part) for part in _pooled(workload))
    run = partial(
        aten.max_pool2d_with_indices_backward, values, x, *_window(workload), [1, 1], False, indices
    )
    return (lambda: run().movedim(1, -1)) if _is_last(workload) else run


def peers(workload: Workload) -> dict[str, list[Form]]:
    return {"PyTorch": [_torch(workload)]}


def expected(workload: Workload) -> Any:
    return _torch(workload)()
