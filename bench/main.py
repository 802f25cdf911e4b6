"""Times argpeak beside its peers and the memory limit."""

import argparse
import re
import sys
from importlib import import_module, metadata
from pathlib import Path

import argpeak
import report
import workloads
from frameworks import CORES
from measure import measure, plain_call
from pages import FIGURES, PERFORMANCE, replace_row, replace_section

SUITES = {
    "reduce": "Reductions",
    "sets": "Masks and sets",
    "pool": "Pooling",
    "train": "Gradients and training",
    "topk": "Top-k",
    "peaks": "A detector's peaks",
    "maxima": "Local maxima",
}
CHARTED = ["reduce", "pool"]
PACKAGES = [
    "numpy",
    "torch",
    "onnxruntime",
    "jax",
    "bottleneck",
    "numpy-minmax",
    "numkong",
    "pandas",
    "polars",
    "scipy",
    "scikit-image",
    "opencv-python-headless",
]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    add = parser.add_argument
    add("--suite", choices=SUITES, action="append", help="default: all")
    add("--only", default="", metavar="REGEX", help="the workloads to run")
    add("--scale", type=int, default=1, help="lengthen each workload's longest axis")
    add("--rounds", type=int, default=5, help="turns that each contender gets")
    add("--no-peers", action="store_true", help="time only argpeak and the limit")
    add("--verbose", action="store_true", help="say why a peer cannot run a workload")
    add("--write-docs", action="store_true", help="update the figures and charts in docs/")
    options = parser.parse_args()
    if options.write_docs and (options.only or options.no_peers or options.scale != 1):
        parser.error("--write-docs needs whole suites, with peers, at their own sizes")
    return options


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in PACKAGES)
    return (
        f"Measured on {CORES} cores of {model[1] if model else 'an unnamed processor'} "
        f"({argpeak.get_instruction_set()}) with {versions}."
    )


def run_suite(suite: str, options: argparse.Namespace) -> None:
    module = import_module(f"{suite}_peers")
    general = [] if options.no_peers else module.GENERAL
    rows = []
    for listed in workloads.load(suite):
        if re.search(options.only, listed.name):
            workload = listed.scaled(options.scale)
            peers = {} if options.no_peers else module.peers(workload)
            expected = module.expected(workload)
            own = getattr(module, "ours", plain_call)(workload)
            rows.append(measure(workload, own, expected, peers, options.rounds, options.verbose))
            print(report.progress_line(rows[-1], general), file=sys.stderr)
    if not rows:
        return
    text = report.summary(rows, general)
    if general:
        text += f"\n\n{report.table(rows, general)}"
    print(f"\n{text}\n")
    if options.write_docs:
        replace_section(FIGURES, suite, text)
        replace_row(PERFORMANCE, SUITES[suite], report.headline(rows, general))
    if options.write_docs and suite in CHARTED:
        report.chart(rows, general, PERFORMANCE.with_name(f"{suite}.png"))


if __name__ == "__main__":
    chosen = arguments()
    for name in chosen.suite or SUITES:
        run_suite(name, chosen)
    print(machine())
    if chosen.write_docs:
        replace_section(PERFORMANCE, "machine", machine())
