"""Counts the GPU kernels' instructions and registers for float32, which needs no GPU."""

import argparse
import math
import os
import re
import subprocess
import sys
import tempfile
from importlib.metadata import files
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from pages import FIGURES, replace_section

PROGRAM = Path(__file__).parents[1] / "src/gpu/kernels/program.cl"
FAMILIES = [f"FAMILY_{name}" for name in ("REDUCE", "POOL", "UNPOOL", "TOPK", "RESIZE")]
OCLGRIND = {
    "OCL_ICD_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
    "OCLGRIND_INST_COUNTS": "1",
    "LC_ALL": "C",
}


class Job(NamedTuple):
    shape: tuple[int, ...]
    call: str
    # For SASS: the elements that a thread owns, and the trips of each of its kernel's loops, in the
    # order of their ends. They are the same on every GPU.
    owned: int = 0
    trips: tuple[int, ...] = ()
    # Whether the kernel branches around its one store of a value.
    skips_values: bool = False


STEM = "max_pool(x, 3, 2, 1, return_indices=True"
JOBS = [
    Job((12800, 10), "argmax(x, 1", 30, (4, 0, 5, 3), skips_values=True),
    Job((4096, 32), "absmax(x, 1", 32, (4, 0, 16, 1)),
    Job((128, 1000), "argmax(x, 1"),
    Job((21, 6144), "argmax(x, 0", 84, (11,)),
    Job((1, 8, 112, 112), "max_pool(x, 2, return_indices=True", 56, (14,)),
    Job((1, 8, 112, 112), STEM, 56, (14,)),
    Job((1, 56, 56, 32), STEM + ", layout='channels_last'", 56, (14,)),
    Job((1, 2, 128, 128), "max_pool(x, 9, 1, 4"),
]


class Kernel(NamedTuple):
    registers: int
    spilled_bytes: int
    length: int
    # The first and last instruction of each loop.
    loops: list[tuple[int, int]]
    # The same for each stretch that a branch may skip, and that ends with a store of 4 bytes.
    stores: list[tuple[int, int]]

    def executed(self, job: Job) -> int:
        """An upper bound: both sides of every other branch count."""
        counted = list(zip(self.loops, job.trips, strict=True))
        if job.skips_values:
            (values,) = self.stores
            counted.append((values, 0))
        return sum(
            math.prod(times for (first, last), times in counted if first <= place <= last)
            for place in range(self.length)
        )


def output_of(*command: object, environment: dict[str, str] | None = None) -> str:
    return subprocess.check_output(
        list(map(str, command)), env=environment, stderr=subprocess.STDOUT, text=True
    )


def parsed(listing: str, registers: int, spilled_bytes: int) -> Kernel:
    labels: dict[str, int] = {}
    code: list[str] = []
    for label, instruction in re.findall(r"^(\.L\w+):|\*/\s+(.*) ?;", listing, re.MULTILINE):
        labels[label] = len(code)
        code += [instruction] * (instruction not in ("", "NOP"))
    # The last instruction branches to itself.
    branches = [
        (place, labels[target[1]])
        for place, instruction in enumerate(code[:-1])
        if (target := re.search(r"BRA .*\((\.L\w+)\)", instruction))
    ]
    loops = [(to, place) for place, to in branches if to < place]
    stores = [(place + 1, to - 1) for place, to in branches if code[to - 1].startswith("STG.E ")]
    return Kernel(registers, spilled_bytes, len(code) - 1, loops, stores)


def kernels_of(family: str, folder: str) -> dict[str, Kernel]:
    nvdisasm = next(one for one in files("nvidia-cuda-nvdisasm") or [] if one.name == "nvdisasm")
    settings = [f"-DFAMILY={family}", "-DWIDTH=4", "-DINT_BITS=32", "-Xptxas=-v"]
    code = ["-x=cu", "-cubin", "-gencode=arch=compute_75,code=sm_90", "-o", f"{folder}/code"]
    usage = output_of("nvcc", *settings, *code, PROGRAM)
    listing = output_of(nvdisasm.locate(), "-c", f"{folder}/code")
    kernels = {}
    found = r"function '(\w+)'.*?(\d+) bytes spill stores.*?Used (\d+) registers"
    for name, spilled, registers in re.findall(found, usage, re.DOTALL):
        text = listing.split(f"\n.text.{name}:")[1].split("\n//-----")[0]
        kernels[name.rsplit("_", 3)[0]] = parsed(text, int(registers), int(spilled))
    return kernels


def run_on_oclgrind(job: Job) -> tuple[str, float]:
    """The job's kernel, and LLVM's instructions for each element."""
    code = f"import argpeak, numpy; x = numpy.random.default_rng(0).random({job.shape}, 'f4')"
    code += f"; argpeak.{job.call}, device='opencl')"
    log = output_of(sys.executable, "-c", code, environment=os.environ | OCLGRIND)
    executed = sum(map(int, re.findall(r"^ +(\d+) - ", log, re.MULTILINE)))
    return re.findall(r"for kernel '(\w+)'", log)[0], executed / math.prod(job.shape)


def report() -> str:
    with tempfile.TemporaryDirectory() as folder:
        kernels = {
            name: kernel
            for family in FAMILIES
            for name, kernel in sorted(kernels_of(family, folder).items())
        }
    lines = ["| Job | Kernel | Oclgrind | SASS |", "| --- | --- | ---: | ---: |"]
    counts = []
    for job in JOBS:
        name, count = run_on_oclgrind(job)
        counts.append(count)
        sass = f"{kernels[name].executed(job) / job.owned:.1f}" if job.owned else "-"
        lines.append(f"| `{job.call})` on {job.shape} | `{name}` | {count:.1f} | {sass} |")
    lines += [
        f"| Geometric mean | | {geometric_mean(counts):.1f} | |\n",
        "| Kernel | Instructions in all | Registers | Bytes spilled |",
        "| --- | ---: | ---: | ---: |",
    ]
    lines += [
        f"| `{name}` | {kernel.length} | {kernel.registers} | {kernel.spilled_bytes} |"
        for name, kernel in kernels.items()
    ]
    return "\n".join(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("scripts/bench --instructions", description=__doc__)
    parser.add_argument("--write-docs", action="store_true", help="update docs/figures.md")
    writes_docs = parser.parse_args().write_docs
    print(table := report())
    if writes_docs:
        replace_section(FIGURES, "instructions", table)
