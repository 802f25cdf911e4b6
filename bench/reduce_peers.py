"""Each peer's ways of doing a reduction. The fastest one that it supports is timed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import bottleneck
import jax.numpy as jnp
import numkong
import numpy as np
import numpy_minmax
import torch

from frameworks import jitted, node, onnx_session, to_torch
from workloads import Array, Form, Workload


@dataclass(frozen=True)
class Job:
    x: Array
    axis: int | tuple[int, ...] | None
    # The results in order, each one of max, min, argmax and argmin.
    parts: tuple[str, ...]
    is_abs: bool
    omits_nan: bool

    @property
    def axes(self) -> list[int]:
        return list(np.arange(self.x.ndim)[... if self.axis is None else np.ravel(self.axis)])


def _jobs(workload: Workload) -> Iterator[Job]:
    """The job as given and, for a transposed matrix, the same job on its memory."""
    op, args, x = workload.op.replace("abs", ""), workload.args, workload.x
    parts = ("min", "max") if op == "minmax" else (op,)
    if args.get("return_indices"):
        parts = (op, "arg" + op)
    axis = args.get("axis")
    if isinstance(axis, list):
        axis = tuple(axis)
        if op.startswith("arg"):  # No peer numbers several axes, so they are merged first.
            x, axis = x.reshape(*x.shape[: axis[0]], -1, *x.shape[axis[-1] + 1 :]), axis[0]
    rules = ("abs" in workload.op, args.get("nan") == "omit")
    yield Job(x, axis, parts, *rules)
    if workload.transpose and isinstance(axis, int):
        yield Job(workload.memory, workload.transpose[axis], parts, *rules)


def _with_functions(library: Any, job: Job, x: Any, prefix: str) -> Any:
    x = abs(x) if job.is_abs else x
    return [getattr(library, prefix + part)(x, job.axis) for part in job.parts]


def _as_numpy_does(library: Any, job: Job, x: Any) -> Any:
    return _with_functions(library, job, x, "nan" if job.omits_nan else "")


def _is_plain(job: Job) -> bool:
    return len(job.parts) == 1 and not job.is_abs


def _numpy(job: Job) -> Iterator[Form]:
    x, axis = job.x, job.axis
    yield partial(_as_numpy_does, np, job, x)
    if _is_plain(job) and not job.omits_nan:
        yield partial(getattr(x, job.parts[0]), axis)
    if job.is_abs and job.parts == ("max",):
        yield lambda: np.maximum(x.max(axis), -x.min(axis))


def _bottleneck(job: Job) -> Iterator[Form]:
    if _is_plain(job):
        function = getattr(bottleneck, "nan" + job.parts[0])
        yield partial(function, job.x) if job.axis is None else partial(function, job.x, job.axis)
    else:
        yield partial(_with_functions, bottleneck, job, job.x, "nan")


def _torch(job: Job) -> Iterator[Form]:
    tensor, parts, axis = to_torch(job.x), job.parts, job.axis
    order = parts[0].removeprefix("arg")

    def x() -> Any:
        values = tensor.abs() if job.is_abs else tensor
        worst = -np.inf if order == "max" else np.inf
        return values.nan_to_num(worst, np.inf, -np.inf) if job.omits_nan else values

    names = [part if part.startswith("arg") else "a" + part for part in parts]
    yield lambda: [getattr(torch, name)(x(), axis) for name in names]
    if parts == ("min", "max"):
        yield lambda: torch.aminmax(x(), dim=axis)
    elif len(parts) == 2:
        yield lambda: getattr(torch, order)(x(), axis)
    elif axis is not None:
        yield lambda: getattr(torch, order)(x(), axis)[parts[0].startswith("arg")]
    if job.is_abs and parts == ("max",):
        yield lambda: torch.maximum(tensor.amax(axis), -tensor.amin(axis))


def _jax(job: Job) -> Iterator[Form]:
    yield jitted(partial(_as_numpy_does, jnp, job), job.x)


def _onnx_runtime(job: Job) -> Iterator[Form]:
    nodes, source = [], "x"
    if job.is_abs:
        nodes, source = [node("Abs", ["x"], ["y"])], "y"
    if job.omits_nan:
        worst = -np.inf if "max" in job.parts[0] else np.inf
        nodes.append(node("Constant", [], ["worst"], value_float=worst))
        nodes.append(node("IsNaN", [source], ["gaps"]))
        nodes.append(node("Where", ["gaps", "worst", source], ["filled"]))
        source = "filled"
    for part in job.parts:
        if part.startswith("arg"):
            kind, where = "Arg" + part[3:].title(), {"axis": job.axes[0]}
            nodes.append(node(kind, [source], [part], keepdims=0, **where))
        else:
            nodes.append(node("Reduce" + part.title(), [source], [part], keepdims=0, axes=job.axes))
    yield onnx_session(nodes, job.parts, job.x)


def _numpy_minmax(job: Job) -> Iterator[Form]:
    if job.parts == ("min", "max") and job.axis is None:
        yield partial(numpy_minmax.minmax, job.x)


def _numkong(job: Job) -> Iterator[Form]:
    x = job.x
    if x.dtype.name == "bfloat16":  # It takes this type only as its own tensor.
        x = numkong.Tensor(x)
    # One output's axes are all of them, which is NumKong's fastest case.
    is_flat = job.x.size == np.prod([job.x.shape[axis] for axis in job.axes])
    where = {} if is_flat else {"axis": job.axis}
    if _is_plain(job):
        yield partial(getattr(numkong, job.parts[0]), x, **where)
    elif not job.is_abs:
        yield lambda: [getattr(numkong, part)(x, **where) for part in job.parts]
    if is_flat and job.parts == ("min", "max"):
        yield lambda: numkong.minmax(x)[::2]


_FORMS = {
    "NumPy": _numpy,
    "PyTorch": _torch,
    "ONNX Runtime": _onnx_runtime,
    "JAX": _jax,
    "Bottleneck": _bottleneck,
    "numpy-minmax": _numpy_minmax,
    "NumKong": _numkong,
}
GENERAL = ["NumPy", "PyTorch", "ONNX Runtime", "JAX", "Bottleneck"]


def peers(workload: Workload) -> dict[str, list[Form]]:
    jobs = list(_jobs(workload))
    return {name: [form for job in jobs for form in forms(job)] for name, forms in _FORMS.items()}


def expected(workload: Workload) -> Any:
    job = next(_jobs(workload))
    return _as_numpy_does(np, job, job.x.astype(np.float32) if job.x.itemsize == 2 else job.x)
