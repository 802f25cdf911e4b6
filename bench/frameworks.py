"""Puts a computation into each framework in the form that runs fastest there."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
import onnx
import onnxruntime
import torch

from workloads import Array, Form

jax.config.update("jax_enable_x64", True)
onnxruntime.set_default_logger_severity(4)
torch.set_grad_enabled(False)

CORES = len(os.sched_getaffinity(0))
node = onnx.helper.make_node


def to_torch(x: Array) -> Any:
    if x.dtype.name == "bfloat16":
        return torch.from_numpy(x.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(x)


def to_numpy(result: Any) -> list[Array]:
    """Any framework's results, flat and in float64, for comparing."""
    parts = result if isinstance(result, tuple | list) else [result]
    arrays = [part.double().numpy() if torch.is_tensor(part) else part for part in parts]
    return [np.asarray(array).astype(np.float64).ravel() for array in arrays]


def forward_and_backward(layer: Any, x: Any) -> Form:
    """A layer's step, which gives its output and its input's gradient."""
    x = x.detach().requires_grad_()
    grad = torch.ones_like(layer(x))

    def step() -> Any:
        with torch.enable_grad():
            pooled = layer(x)
        return pooled.detach(), torch.autograd.grad(pooled, x, grad)[0]

    return step


def jitted(function: Callable[[Any], Any], x: Array) -> Form:
    resident = jax.device_put(x)
    compiled = jax.jit(function)
    return lambda: jax.block_until_ready(compiled(resident))


def onnx_session(nodes: Sequence[Any], outputs: Sequence[str], x: Array) -> Form:
    """The nodes read the input "x". A type that ONNX Runtime lacks raises when the form runs."""
    helper = onnx.helper
    element = helper.np_dtype_to_tensor_dtype(x.dtype)
    inputs = [helper.make_tensor_value_info("x", element, x.shape)]
    graph = helper.make_graph(nodes, "job", inputs, [onnx.ValueInfoProto(name=n) for n in outputs])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORES
    sessions: list[Any] = []

    def run() -> Any:
        if not sessions:
            sessions.append(onnxruntime.InferenceSession(model.SerializeToString(), options))
        return sessions[0].run(outputs, {"x": x})

    return run
