"""Times whole jobs, with their overheads: training steps, and records in xarray and Dask."""

import argparse
import copy
import warnings
from collections.abc import Iterator
from typing import Any

import dask.array as da
import numpy as np
import pandas as pd
import torch
import torchvision
import xarray as xr

import argpeak
import argpeak.torch
import argpeak.xarray
import timing
from pages import PERFORMANCE, replace_section
from workloads import Form, Workload

RECORD = Workload("climate", "argmax", "float32", [3650, 90, 180], {}, "gaps")


def _stage(inputs: int, outputs: int) -> Any:
    convolution = torch.nn.Conv2d(inputs, outputs, 3, padding=1)
    return torch.nn.Sequential(convolution, torch.nn.BatchNorm2d(outputs), torch.nn.ReLU())


class SegNet(torch.nn.Module):  # type: ignore[misc]
    """The basic form, with 3x3 convolutions."""

    def __init__(self) -> None:
        super().__init__()
        self.down = torch.nn.ModuleList(_stage(inputs, 64) for inputs in (3, 64, 64, 64))
        self.up = torch.nn.ModuleList(_stage(64, outputs) for outputs in (64, 64, 64, 12))
        self.pool = torch.nn.MaxPool2d(2, return_indices=True)
        self.unpool = torch.nn.MaxUnpool2d(2)

    def forward(self, x: Any) -> Any:
        winners = []
        for stage in self.down:
            x, indices = self.pool(stage(x))
            winners.append(indices)
        for stage in self.up:
            x = stage(self.unpool(x, winners.pop()))
        return x


def _step(model: Any, images: Any) -> Form:
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-6)

    def step() -> None:
        optimizer.zero_grad()
        model(images).logsumexp(1).mean().backward()
        optimizer.step()

    return step


def _pooling_share(step: Form) -> float:
    with torch.profiler.profile() as profile:
        step()
    outermost = [event for event in profile.events() if event.cpu_parent is None]
    pooling = [
        one
        for one in outermost
        if "pool" in one.name.lower().replace("unpool", "") and "avg" not in one.name
    ]
    return float(
        sum(one.cpu_time_total for one in pooling) / sum(one.cpu_time_total for one in outermost)
    )


def training() -> Iterator[str]:
    yield "| A step, in ms | Converted | PyTorch | Times as fast | Pooling: converted | PyTorch |"
    yield "|---|---:|---:|---:|---:|---:|"
    for name, model in {"ResNet-18": torchvision.models.resnet18(), "SegNet": SegNet()}.items():
        for layout, form in {"first": torch.contiguous_format, "last": torch.channels_last}.items():
            images = torch.rand(8, 3, 128, 128).to(memory_format=form)
            own = copy.deepcopy(model).to(memory_format=form)
            steps = [_step(one, images) for one in (argpeak.torch.convert(copy.deepcopy(own)), own)]
            a, b = timing.race({"argpeak": steps[:1], "PyTorch": steps[1:]}, rounds=6).values()
            shares = " | ".join(f"{_pooling_share(step):.1%}" for step in steps)
            times = f"{a * 1e3:.0f} | {b * 1e3:.0f} | {b / a:.2f}"
            yield f"| {name}, channels {layout} | {times} | {shares} |"


def _yearly_dates(array: Any) -> tuple[Form, list[Form]]:
    years = array.groupby("time.year")
    return lambda: argpeak.xarray.idxmax(array, "time", by="time.year").values, [
        lambda: years.map(lambda year: year.idxmax("time")).values,
        lambda: (
            years.map(
                lambda year: year.time[year.argmax("time").compute()].drop_vars("time")
            ).values
        ),
        lambda: years.map(lambda year: year.fillna(-np.inf).idxmax("time", skipna=False)).values,
    ]


def records() -> Iterator[str]:
    dates = {"time": pd.date_range("2001-01-01", periods=RECORD.shape[0])}
    array = xr.DataArray(RECORD.x, dates, ["time", "lat", "lon"])
    lazy = array.copy(data=da.from_array(RECORD.x, (365, 90, 180), name=False).persist())
    filled = lazy.fillna(-np.inf).persist().data
    by_day = filled.reshape(len(filled), -1).persist()
    window = argpeak.Rolling(30)
    jobs: dict[str, tuple[Form, list[Form]]] = {
        "Each year's hottest day, in memory": _yearly_dates(array),
        "Each year's hottest day, on Dask": _yearly_dates(lazy),
        "Each cell's top 10, on Dask": (
            argpeak.topk(filled, 10, 0).values.compute,
            [da.topk(filled, 10, 0).compute],
        ),
        "Each day's top 10, on Dask": (
            argpeak.topk(by_day, 10).values.compute,
            [da.topk(by_day, 10).compute],
        ),
        "Rolling max of 30, on Dask": (
            argpeak.max(lazy.data, 0, over=window, nan="omit").compute,
            [lazy.rolling(time=30, min_periods=1).max().data.compute],
        ),
    }
    yield "| Time in ms | argpeak | xarray or Dask | Times as fast |"
    yield "|---|---:|---:|---:|"
    for name, (ours, peers) in jobs.items():
        if not np.array_equal(ours(), peers[0](), equal_nan=True):
            raise SystemExit(f"{name}: the answers differ")
        a, b = timing.race({"argpeak": [ours], "peer": timing.fastest(peers)}, rounds=3).values()
        yield f"| {name} | {a * 1e3:.0f} | {b * 1e3:.0f} | {b / a:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench --jobs", description=__doc__)
    parser.add_argument("--write-docs", action="store_true", help="update docs/performance.md")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "All-NaN")  # From Dask's own nanargmax.
    print(text := "\n".join([*training(), "", *records()]))
    if options.write_docs:
        replace_section(PERFORMANCE, "jobs", text)


if __name__ == "__main__":
    main()
