"""Each peer's ways of finding the k largest along the last axis, best first."""

from functools import partial
from typing import Any

import jax
import numpy as np
import torch

from frameworks import jitted, node, onnx_session, to_torch
from workloads import Array, Form, Workload

GENERAL = ["NumPy", "PyTorch", "ONNX Runtime", "JAX"]


def _partition_and_sort(x: Array, k: int) -> Any:
    places = np.argpartition(x, -k)[..., -k:]
    values = np.take_along_axis(x, places, -1)
    order = np.argsort(values)[..., ::-1]
    return [np.take_along_axis(part, order, -1) for part in (values, places)]


def _onnx_runtime(x: Array, k: int) -> Form:
    outputs = ["values", "indices"]
    nodes = [node("Constant", [], ["k"], value_ints=[k]), node("TopK", ["x", "k"], outputs)]
    wide = x.astype(np.float32)
    run = onnx_session(nodes, outputs, wide)
    if x.dtype == wide.dtype:
        return run
    source, target = to_torch(x), to_torch(wide)
    return lambda: (target.copy_(source), run())[1]


def peers(workload: Workload) -> dict[str, list[Form]]:
    """Few have a kernel for bfloat16, so each may convert it first, within its time."""
    x, k = workload.x, workload.args["k"]
    tensor = to_torch(x)
    return {
        "NumPy": [lambda: _partition_and_sort(x.astype(np.float32, copy=False), k)],
        "PyTorch": [partial(torch.topk, tensor, k), lambda: torch.topk(tensor.float(), k)],
        "ONNX Runtime": [_onnx_runtime(x, k)],
        "JAX": [
            jitted(lambda v: jax.lax.top_k(v, k), x),
            jitted(lambda v: jax.lax.top_k(v.astype(np.float32), k), x),
        ],
    }


def expected(workload: Workload) -> Any:
    x = workload.x.astype(np.float32)
    places = np.argsort(-x, kind="stable")[..., : workload.args["k"]]
    return [np.take_along_axis(x, places, -1), places]
