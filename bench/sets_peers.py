"""The ways that users have today of reducing under a mask, or over several sets."""

from functools import partial
from typing import Any

import bottleneck
import numpy as np
import pandas as pd
import polars as pl
import torch

import argpeak
from frameworks import to_torch
from measure import UNMASKED, Own
from workloads import Array, Form, Workload

GENERAL = ["NumPy", "PyTorch", "pandas", "Polars", "Bottleneck"]


def _where(workload: Workload) -> Array:
    """Half of the elements, or the first quarter to all of each sequence."""
    rng = np.random.default_rng(1)
    if workload.args["where"] == "scattered":
        return rng.random(workload.shape) < 0.5
    batch, length, _ = workload.shape
    return (np.arange(length) < rng.integers(length // 4, length, (batch, 1)))[..., None]


def _labels(workload: Workload) -> Array:
    count = workload.args["labels"]
    return np.random.default_rng(1).permutation(workload.shape[0]) % count


def _bounds(workload: Workload) -> Array:
    length = workload.shape[workload.args["axis"]]
    if "blocks" in workload.args:
        return np.append(np.arange(0, length, workload.args["blocks"]), length)
    ends = np.random.default_rng(1).integers(1, workload.args["offsets"] + 1, length).cumsum()
    return np.concatenate([[0], ends[ends < length], [length]])


def ours(workload: Workload) -> Own:
    args, inputs = dict(workload.args), [workload.x]
    if "where" in args:
        args["where"] = _where(workload)
        inputs.append(args["where"])
    elif args.pop("labels", None):
        inputs.append(_labels(workload))
        args["over"] = argpeak.Labels(inputs[-1])
    elif args.pop("offsets", None):
        inputs.append(_bounds(workload))
        args["over"] = argpeak.Offsets(inputs[-1])
    elif n := args.pop("blocks", None):
        args["over"] = argpeak.Blocks(n)
    elif n := args.pop("rolling", None):
        args["over"] = argpeak.Rolling(n)
    elif args.pop("running"):
        args["over"] = argpeak.Running()
    return partial(getattr(argpeak, workload.op), workload.x, **args), inputs


def _masked(workload: Workload) -> dict[str, list[Form]]:
    x, where, op, axis = workload.x, _where(workload), workload.op, workload.args["axis"]
    tensor, allowed, hidden = to_torch(x), to_torch(where), to_torch(~where)
    in_torch = torch.argmax if op == "argmax" else torch.amax
    in_numpy: list[Form] = [lambda: getattr(np.where(where, x, -np.inf), op)(axis)]
    if op == "max":
        in_numpy.append(partial(np.max, x, axis, where=where, initial=-np.inf))
    return {
        "NumPy": in_numpy,
        "PyTorch": [
            lambda: in_torch(tensor.masked_fill(hidden, -np.inf), axis),
            lambda: in_torch(torch.where(allowed, tensor, -np.inf), axis),
        ],
        UNMASKED: [partial(getattr(argpeak, op), x, axis)],
    }


def _labelled(workload: Workload) -> dict[str, list[Form]]:
    x, labels, count = workload.x, _labels(workload), workload.args["labels"]
    tensor, index = to_torch(x), to_torch(labels)
    spread = index.view(-1, *[1] * (x.ndim - 1)).expand(x.shape)

    def at() -> Any:
        best = np.full((count, *x.shape[1:]), -np.inf, x.dtype)
        np.maximum.at(best, labels, x)
        return best

    def scatter() -> Any:
        best = tensor.new_full((count, *x.shape[1:]), -np.inf)
        return best.scatter_reduce_(0, spread, tensor, "amax")

    if workload.op == "max":
        rows = pd.DataFrame(x)
        return {"NumPy": [at], "PyTorch": [scatter], "pandas": [lambda: rows.groupby(labels).max()]}

    def best_rows(best: Array) -> Array:
        winners, rows = np.flatnonzero(x == best[labels])[::-1], np.empty(count, np.int64)
        rows[labels[winners]] = winners
        return rows

    series, frame = pd.Series(x), pl.DataFrame({"x": x, "label": labels}).with_row_index()
    best_row = pl.col("index").get(pl.col("x").arg_max())
    return {
        "NumPy": [lambda: best_rows(at())],
        "PyTorch": [lambda: best_rows(scatter().numpy())],
        "pandas": [lambda: series.groupby(labels).idxmax()],
        "Polars": [lambda: frame.group_by("label").agg(best_row).sort("label")["index"]],
    }


def _ranges(workload: Workload) -> dict[str, list[Form]]:
    x, bounds, axis = workload.x, _bounds(workload), workload.args["axis"]
    tensor, offsets = to_torch(x), to_torch(bounds)
    if workload.op == "max":
        return {
            "NumPy": [partial(np.maximum.reduceat, x, bounds[:-1], axis)],
            "PyTorch": [partial(torch.segment_reduce, tensor, "max", offsets=offsets, unsafe=True)],
        }

    def with_tail() -> Any:
        n, sizes = workload.args["blocks"], tensor.abs()
        whole = x.shape[1] // n * n
        blocks = sizes[:, :whole].unflatten(1, (-1, n)).amax(2)
        return torch.cat([blocks, sizes[:, whole:].amax(1, keepdim=True)], 1)

    return {
        "NumPy": [lambda: np.maximum.reduceat(np.abs(x), bounds[:-1], axis)],
        "PyTorch": [with_tail],
    }


def peers(workload: Workload) -> dict[str, list[Form]]:
    x, args = workload.x, workload.args
    if "where" in args:
        return _masked(workload)
    if "labels" in args:
        return _labelled(workload)
    if "rolling" in args:  # It counts back from each window's end, which it is not charged for.
        return {
            "Bottleneck": [partial(bottleneck.move_argmax, x, args["rolling"], 1, args["axis"])]
        }
    if "running" in args:
        return {"PyTorch": [partial(torch.cummax, to_torch(x), args["axis"])]}
    return _ranges(workload)


def expected(workload: Workload) -> Any:
    x, axis = workload.x, workload.args["axis"]
    if "running" in workload.args:
        best = np.maximum.accumulate(x, axis)
        is_record = np.diff(best, axis=axis, prepend=-np.inf) > 0
        return best, np.maximum.accumulate(np.indices(x.shape)[axis] * is_record, axis)
    if n := workload.args.get("rolling"):
        padding = [(n - 1 if i == axis else 0, 0) for i in range(x.ndim)]
        padded = np.pad(x, padding, constant_values=-np.inf)
        windows = np.lib.stride_tricks.sliding_window_view(padded, n, axis)
        return windows.argmax(-1) + np.indices(x.shape)[axis] - (n - 1)
    return peers(workload)["NumPy"][0]()
