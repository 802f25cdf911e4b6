"""For each back end: its clock, its copy, and the peers that are installed."""

import os
import statistics
import time
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

import argpeak
from workloads import Form, Workload

REPEATS = 9


def _whole_call(form: Form, wait: Form) -> float:
    """From Python to the end of the work."""
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        form()
        wait()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


class OpenCl:
    def __init__(self, device: str) -> None:
        self._own = argpeak._native.Queue.of(device)
        self._cl: Any = None
        if find_spec("pyopencl"):
            self._cl = import_module("pyopencl")
            devices = [
                one for platform in self._cl.get_platforms() for one in platform.get_devices()
            ]
            same = next(one for one in devices if one.name == self._own.description)
            self._queue = self._cl.CommandQueue(self._cl.Context([same]))

    def resident(self, x: Any) -> Any:
        return x

    def seconds(self, form: Form) -> dict[str, float]:
        def wait() -> None:
            self._own.wait()
            if self._cl:
                self._queue.finish()

        return {"whole calls": _whole_call(form, wait)}

    def copy(self, size: int) -> Form | None:
        if not self._cl:
            return None
        source, target = (
            import_module("pyopencl.array").zeros(self._queue, size, np.uint8) for _ in range(2)
        )
        return partial(self._cl.enqueue_copy, self._queue, target.data, source.data)

    def peers(self, workload: Workload, resident: Any) -> Iterator[tuple[str, Form]]:
        """PyOpenCL reduces only whole arrays, and gives no index."""
        axes = np.ravel(workload.args.get("axis", range(len(workload.shape))))
        is_whole = np.prod(np.take(workload.shape, axes)) == workload.x.size
        if self._cl and is_whole and "pool" not in workload.op and workload.op != "topk":
            arrays = import_module("pyopencl.array")
            x = arrays.to_device(self._queue, workload.memory)
            parts = [arrays.min, arrays.max] if workload.op == "minmax" else [arrays.max]
            yield "PyOpenCL", lambda: [part(x) for part in parts]


class Cuda:
    """PyTorch's default stream is argpeak's and CuPy's too, so its events time all three."""

    def __init__(self, device: str) -> None:
        if not find_spec("torch"):
            raise SystemExit("Timing CUDA needs PyTorch, for its events")
        os.environ.setdefault("CUPY_ACCELERATORS", "cub")
        self._torch: Any = import_module("torch")
        self._torch.cuda.set_device(device)

    def resident(self, x: Any) -> Any:
        return self._torch.from_dlpack(x)

    def seconds(self, form: Form) -> dict[str, float]:
        whole = _whole_call(form, self._torch.cuda.synchronize)
        times = []
        for _ in range(REPEATS):
            start, end = (self._torch.cuda.Event(enable_timing=True) for _ in range(2))
            # Keeps the device busy while the call is enqueued, to leave Python's time out.
            self._torch.cuda._sleep(1_000_000)
            start.record()
            form()
            end.record()
            end.synchronize()
            times.append(start.elapsed_time(end) / 1000)
        return {"whole calls": whole, "kernels": float(statistics.median(times))}

    def copy(self, size: int) -> Form | None:
        source, target = (
            self._torch.zeros(size, dtype=self._torch.uint8, device="cuda") for _ in range(2)
        )
        return partial(target.copy_, source)

    def peers(self, workload: Workload, resident: Any) -> Iterator[tuple[str, Form]]:
        x = self._torch.from_dlpack(resident)
        if workload.op == "topk":
            yield "PyTorch", partial(x.topk, workload.args["k"])
            return
        if "pool" in workload.op:
            yield "PyTorch", self._torch_pool(workload.args, x)
            return
        yield "PyTorch", partial(_reduce, self._torch, workload, x)
        if find_spec("cupy"):
            cupy = import_module("cupy")
            yield "CuPy with CUB", lambda: _reduce(cupy, workload, cupy.from_dlpack(resident))

    def _torch_pool(self, args: dict[str, Any], x: Any) -> Form:
        pool = getattr(self._torch.nn.functional, f"max_pool{len(args['kernel'])}d")
        x = x.movedim(-1, 1) if args.get("layout") == "channels_last" else x
        window = (args["kernel"], args.get("stride"), args.get("padding", 0))
        return partial(pool, x, *window, return_indices=args.get("return_indices", False))


def _reduce(library: Any, workload: Workload, x: Any) -> Any:
    op, args = workload.op.replace("abs", ""), workload.args
    axis = args.get("axis")
    x = abs(x) if "abs" in workload.op else x
    if args.get("nan") == "omit":
        x = library.nan_to_num(x, nan=-np.inf)
    if args.get("return_indices") and hasattr(x, "movedim"):
        return getattr(library, op)(x, axis)
    if isinstance(axis, list) and op.startswith("arg"):
        x, axis = x.reshape(*x.shape[: axis[0]], -1), axis[0]
    axis = tuple(axis) if isinstance(axis, list) else axis
    parts = (
        ["min", "max"]
        if op == "minmax"
        else [op, "arg" + op]
        if args.get("return_indices")
        else [op]
    )
    return [getattr(library, part if "arg" in part else "a" + part)(x, axis) for part in parts]
