"""The jobs of workloads.json, with their data."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np

Array: TypeAlias = Any
# One way of doing a job, with its data and set-up bound.
Form: TypeAlias = Callable[[], Any]


@dataclass(frozen=True)
class Workload:
    name: str
    op: str
    dtype: str
    shape: list[int]
    args: dict[str, Any]
    data: str = "normal"
    transpose: list[int] | None = None

    @cached_property
    def memory(self) -> Array:
        """The input before any transpose."""
        rng = np.random.default_rng(0)
        dtype = np.dtype(ml_dtypes.bfloat16 if self.dtype == "bfloat16" else self.dtype)
        if self.data == "saturated":  # Blobs whose tops are cut off, under a little noise.
            rows, columns = (np.sin(rng.normal(0.08, 0.1, n).cumsum()) for n in self.shape)
            light = 130 + 170 * np.outer(rows, columns) + rng.normal(0, 2, self.shape)
            return light.clip(0, 255).astype(dtype)
        if dtype.kind in "iu":
            info = np.iinfo(dtype)
            return rng.integers(info.min, info.max, self.shape, dtype, endpoint=True)
        if self.data == "ascending":
            return np.arange(np.prod(self.shape), dtype=dtype).reshape(self.shape)
        x = rng.standard_normal(self.shape, np.float64 if dtype == np.float64 else np.float32)
        if self.data == "relu":
            x = np.maximum(x, 0)
        if self.data == "waves":
            x += 3 * np.sin(np.arange(self.shape[-1]) / 20)
        if self.data == "gaps":
            x[rng.random(self.shape, np.float32) < 0.3] = np.nan
        return x.astype(dtype, copy=False)

    @property
    def x(self) -> Array:
        return self.memory if self.transpose is None else self.memory.transpose(self.transpose)

    def scaled(self, factor: int) -> "Workload":
        """With the longest axis `factor` times as long."""
        shape = list(self.shape)
        shape[shape.index(max(shape))] *= factor
        return replace(self, shape=shape)


def load(suite: str) -> Iterator[Workload]:
    entries = json.loads(Path(__file__).with_name("workloads.json").read_text())
    return (Workload(**entry) for entry in entries[suite])
