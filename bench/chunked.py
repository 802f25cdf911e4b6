"""Times argpeak beside Dask's nanargmax, on a climate record that is chunked in several ways."""

import argparse
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np

import argpeak
import timing
from pages import FIGURES, replace_section
from workloads import Workload

RECORD = Workload("climate", "argmax", "float32", [3650, 180, 360], {}, "gaps")
CHUNKS = [(365, 180, 360), (30, 180, 360), (3650, 45, 90)]


def compute(function: Any, x: Any) -> Any:
    return function(x, axis=0).compute()


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench --dask", description=__doc__)
    parser.add_argument("--write-docs", action="store_true", help="update docs/figures.md")
    options = parser.parse_args()
    lines = [f"| Chunks; time in ms | argpeak | Dask {dask.__version__} | Times as fast |"]
    lines.append("| --- | ---: | ---: | ---: |")
    for chunks in CHUNKS:
        x = da.from_array(RECORD.x, chunks, name=False).map_blocks(np.ascontiguousarray).persist()
        ours = partial(compute, partial(argpeak.argmax, nan="omit"), x)
        theirs = partial(compute, da.nanargmax, x)
        if not np.array_equal(ours(), theirs()):
            raise SystemExit(f"{chunks}: the answers differ")
        a, b = timing.race({"argpeak": [ours], "Dask": [theirs]}, rounds=2).values()
        lines.append(f"| {chunks} | {a * 1e3:.0f} | {b * 1e3:.0f} | {b / a:.1f} |")
    print(text := "\n".join(lines))
    if options.write_docs:
        replace_section(FIGURES, "dask", text)


if __name__ == "__main__":
    main()
