"""Times argpeak on each device, with resident data, beside the device's copy and its peers."""

import argparse
import math
import re
from collections import defaultdict
from functools import partial
from statistics import geometric_mean
from typing import Any

import numpy as np

import argpeak
import workloads
from device_peers import Cuda, OpenCl
from pages import FIGURES, replace_section


def parts_of(result: Any) -> list[Any]:
    return list(result) if isinstance(result, tuple) else [result]


def measure(
    backend: OpenCl | Cuda, device: str, workload: workloads.Workload
) -> dict[str, dict[str, float]]:
    """Seconds for argpeak, for a copy that moves as many bytes, and for each peer."""
    resident = argpeak.to_device(workload.x, device)
    function = partial(getattr(argpeak, workload.op), **workload.args)
    expected = parts_of(function(workload.x))
    for ours, wanted in zip(parts_of(function(resident)), expected, strict=True):
        if ours.to_host().tobytes() != np.asarray(wanted).tobytes():
            raise SystemExit(f"{workload.name}: {device} disagrees with the CPU")
    seconds = {"argpeak": backend.seconds(partial(function, backend.resident(resident)))}
    if copy := backend.copy((workload.x.nbytes + sum(part.nbytes for part in expected)) // 2):
        seconds["copy"] = backend.seconds(copy)
    for peer, form in backend.peers(workload, resident):
        try:
            seconds[peer] = backend.seconds(form)
        except Exception as error:  # Each peer has its own error for a type that it lacks.
            print(f"  {peer} cannot run {workload.name}: {str(error)[:80]}")
    return seconds


def run(device: str, options: argparse.Namespace) -> str:
    backend = Cuda(device) if device.startswith("cuda") else OpenCl(device)
    lines = [f"{device}: {argpeak._native.Queue.of(device).description}", ""]
    print(lines[0])
    for suite in ("reduce", "pool", "topk"):
        ratios = defaultdict(list)
        for listed in workloads.load(suite):
            if not re.search(options.only, listed.name) or (
                options.at_least and listed.name == "tiny"
            ):
                continue
            workload = listed.scaled(max(math.ceil(options.at_least * 1e6 / listed.x.nbytes), 1))
            seconds = measure(backend, device, workload)
            for clock, ours in seconds["argpeak"].items():
                times = ", ".join(
                    f"{name} {one[clock] * 1e6:.0f} us" for name, one in seconds.items()
                )
                print(f"{workload.name:24}{clock}: {times}")
                for name in seconds.keys() - {"argpeak"}:
                    ratios[clock, name].append(seconds[name][clock] / ours)
        for (clock, name), each in sorted(ratios.items()):
            lines.append(
                f"- {suite}, {clock}: {geometric_mean(each):.2f} times the speed of {name} "
                f"over {len(each)} jobs (lowest {min(each):.2f})"
            )
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench --devices", description=__doc__)
    parser.add_argument("--device", action="append", help="default: all of OpenCL and CUDA")
    parser.add_argument("--only", default="", metavar="REGEX", help="the workloads to run")
    parser.add_argument("--at-least", type=int, default=0, metavar="MB", help="scale the inputs up")
    parser.add_argument("--write-docs", action="store_true", help="update docs/figures.md")
    options = parser.parse_args()
    usable = [name for name in argpeak.devices() if name.startswith(("opencl", "cuda"))]
    if not (devices := options.device or usable):
        raise SystemExit("No OpenCL or CUDA device is usable")
    text = "\n\n".join(run(device, options) for device in devices)
    print(f"\n{text}")
    if options.write_docs:
        replace_section(FIGURES, "devices", text)


if __name__ == "__main__":
    main()
