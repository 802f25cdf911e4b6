"""Each peer's ways of pooling, for the jobs where it gives all the results."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import jax
import jax.numpy as jnp
import numpy as np
import pool_libraries
import scipy.ndimage
import torch

import argpeak
from frameworks import CORES, jitted, node, onnx_session, to_torch
from measure import SAME_WORK
from workloads import Array, Form, Workload


@dataclass(frozen=True)
class Job:
    # Channels first, whatever its memory format.
    x: Array
    is_channels_last: bool
    kernel: list[int]
    stride: list[int]
    padding: list[int]
    with_indices: bool

    def in_layout(self, result: Any) -> Any:
        return [np.moveaxis(part, 1, -1) for part in result] if self.is_channels_last else result


def _job(workload: Workload) -> Job:
    args = workload.args
    kernel = args["kernel"]
    is_last = args.get("layout") == "channels_last"
    return Job(
        np.moveaxis(workload.x, -1, 1) if is_last else workload.x,
        is_last,
        kernel,
        np.broadcast_to(args.get("stride", kernel), len(kernel)).tolist(),
        [args.get("padding", 0)] * len(kernel),
        args.get("return_indices", False),
    )


def _torch_pool(job: Job, x: Any) -> list[Any]:
    pool = getattr(torch.nn.functional, f"max_pool{len(job.kernel)}d")
    result = pool(x, job.kernel, job.stride, job.padding, return_indices=job.with_indices)
    parts = result if job.with_indices else [result]
    return [part.movedim(1, -1) if job.is_channels_last else part for part in parts]


def _torch(job: Job) -> Iterator[Form]:
    """In both memory formats. The conversion is not timed."""
    x = to_torch(job.x)
    yield partial(_torch_pool, job, x.contiguous())
    yield partial(_torch_pool, job, x.movedim(1, -1).contiguous().movedim(-1, 1))


def _onnx_runtime(job: Job) -> Iterator[Form]:
    outputs = ["values", "indices"] if job.with_indices else ["values"]
    window = {"kernel_shape": job.kernel, "strides": job.stride, "pads": job.padding * 2}
    run = onnx_session([node("MaxPool", ["x"], outputs, **window)], outputs, job.x.copy(order="C"))
    yield lambda: job.in_layout(run())


def _jax(job: Job) -> Iterator[Form]:
    def all_axes(spatial: list[Any], other: Any) -> list[Any]:
        return [other, *spatial, other] if job.is_channels_last else [other, other, *spatial]

    pads = all_axes([(pad, pad) for pad in job.padding], (0, 0))
    window = (all_axes(job.kernel, 1), all_axes(job.stride, 1), pads)
    lowest = np.array(0 if job.x.dtype.kind == "u" else -np.inf, job.x.dtype)

    def better(a: Any, b: Any) -> Any:
        keep = (a[0] > b[0]) | ((a[0] == b[0]) & (a[1] < b[1]))
        return jnp.where(keep, a[0], b[0]), jnp.where(keep, a[1], b[1])

    def pool(x: Any) -> Any:
        if not job.with_indices:
            return jax.lax.reduce_window(x, lowest, jax.lax.max, *window)
        plane = job.x.shape[2:]
        places = jnp.arange(np.prod(plane), dtype=np.int32).reshape(all_axes(list(plane), 1))
        start = (lowest, np.int32(2**31 - 1))
        return jax.lax.reduce_window((x, jnp.broadcast_to(places, x.shape)), start, better, *window)

    yield jitted(pool, job.in_layout([job.x])[0])


def _is_filter(job: Job) -> bool:
    return not job.with_indices and set(job.stride) == {1} and not job.is_channels_last


def _scipy(job: Job) -> Iterator[Form]:
    if _is_filter(job):
        yield partial(scipy.ndimage.maximum_filter, job.x, [1, 1, *job.kernel], mode="nearest")


def _opencv(job: Job) -> Iterator[Form]:
    if not _is_filter(job):
        return
    kernel = np.ones([1, *job.kernel][-2:], np.uint8)
    planes = job.x.reshape(-1, *job.x.shape[-2:])

    def plane_by_plane() -> Array:
        out = np.empty_like(planes)
        for plane, result in zip(planes, out, strict=True):
            cv2.dilate(plane, kernel, result)
        return out

    yield plane_by_plane
    if len(job.kernel) == 2:  # The planes as one image's channels. The conversion is not timed.
        image = np.moveaxis(planes, 0, -1).copy()
        yield lambda: np.moveaxis(cv2.dilate(image, kernel), -1, 0)


def _native(prepare: Any, job: Job, variant: int) -> Form:
    """Data is converted and outputs are allocated before the timing. Only values are checked."""
    geometry = (job.x.shape, job.kernel, job.stride, job.padding)
    lengths = [
        (n + 2 * p - k) // s + 1 for n, k, s, p in zip(job.x.shape[2:], *geometry[1:], strict=True)
    ]
    out = np.zeros((job.x.shape[0], *lengths, job.x.shape[1]), job.x.dtype)
    memory = np.moveaxis(job.x, 1, -1).copy()
    prepared: list[Form] = []
    result = job.in_layout([np.moveaxis(out, -1, 1)])

    def run() -> Any:
        if not prepared:
            buffers = (memory.ctypes.data, out.ctypes.data, job.x.dtype.name)
            prepared.append(prepare(*buffers, *geometry, job.with_indices, variant))
        prepared[0]()
        return result

    return run


def _onednn(job: Job) -> Iterator[Form]:
    yield _native(pool_libraries.onednn, job, job.is_channels_last)


def _xnnpack(job: Job) -> Iterator[Form]:
    if job.is_channels_last or job.x.shape[1] == 1:  # It has no other layout.
        for threads in {1, CORES}:
            yield _native(pool_libraries.xnnpack, job, threads)


def _same_work(workload: Workload) -> Form:
    pool = partial(
        argpeak.max_pool, workload.x, **workload.args, index="window", index_dtype="uint8"
    )
    run = partial(pool, out=pool())
    return (lambda: run()[0]) if workload.args.get("return_indices") else run


_FORMS = {
    "PyTorch": _torch,
    "ONNX Runtime": _onnx_runtime,
    "JAX": _jax,
    "SciPy": _scipy,
    "OpenCV": _opencv,
    "oneDNN": _onednn,
    "XNNPACK": _xnnpack,
}
GENERAL = ["PyTorch", "ONNX Runtime", "JAX", "SciPy"]


def peers(workload: Workload) -> dict[str, list[Form]]:
    found = {name: list(forms(_job(workload))) for name, forms in _FORMS.items()}
    return found | {SAME_WORK: [_same_work(workload)]}


def expected(workload: Workload) -> Any:
    job = _job(workload)
    return _torch_pool(job, to_torch(job.x).float())
