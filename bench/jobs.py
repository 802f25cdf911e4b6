"""Times whole jobs, and single steps of jobs, with argpeak and in the quickest way without it."""

import argparse
import re
import sys
from collections.abc import Callable, Iterator, Sequence

import torch
from matplotlib.figure import Figure

import single_steps
import whole_jobs
from job import Job, Result, measure
from pages import DOCS, FIGURES, README, replace_section


def summary(kind: str, results: list[Result]) -> str:
    """The README's table. It has few columns, so that the gain is visible on a narrow page."""
    lines = [f"| {kind} | Before, ms | After, ms | Gain |", "|---|---:|---:|---:|"]
    for result in results:
        before, after = (_milliseconds(side[0].seconds) for side in (result.before, result.after))
        lines.append(f"| {_title(result)} | {before} | {after} | {_gain(result)} |")
    return "\n".join(lines)


def details(results: list[Result]) -> str:
    """Every spelling that was tried, so that a reader can see what the gain is measured against."""
    lines = ["| Spelling | ms | Peak MB |", "|---|---:|---:|"]
    for result in results:
        lines.append(f"| {_title(result)} | | |")
        for label, side in ("Before", result.before), ("After", result.after):
            lines += [
                f"| {label}: {spelling} | {_milliseconds(seconds)} | {peak_bytes / 1e6:.0f} |"
                for spelling, seconds, peak_bytes in side
            ]
    return "\n".join(lines)


def _title(result: Result) -> str:
    return f"**{result.name}**: {result.conditions}"


def _milliseconds(seconds: float) -> str:
    return f"{1e3 * seconds:.{1 if seconds < 0.1 else 0}f}"


def _gain(result: Result) -> str:
    return f"{result.gain:.{1 if result.gain < 10 else 0}f}x"


def chart(results: list[Result]) -> None:
    figure = Figure(figsize=(8, 0.9 + 0.45 * len(results)), layout="constrained")
    axes, rows = figure.subplots(), range(len(results))
    shares = [100 / result.gain for result in results]
    axes.barh(rows, 100, color="#d5d9de", label="before")
    bars = axes.barh(rows, shares, 0.55, color="#1f6fb4", label="with argpeak")
    axes.bar_label(bars, [_gain(result) for result in results], padding=3)
    labels = [f"{result.name}\n{result.conditions}".replace("`", "") for result in results]
    axes.set_yticks(rows, labels, fontsize=8)
    axes.set(xlabel="The whole job's time, %", xlim=(0, max(100, *shares) + 15))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    figure.savefig(DOCS / "jobs.png", dpi=110)


def run(families: Sequence[Callable[[], Iterator[Job]]], only: str) -> list[Result]:
    results = []
    for family in families:
        if re.search(only, family.__name__):
            torch.manual_seed(0)
            for job in family():
                print(f"{job.name}: {job.conditions}", file=sys.stderr)
                results.append(measure(job))
    return results


def main() -> None:
    names = [family.__name__ for family in (*whole_jobs.FAMILIES, *single_steps.FAMILIES)]
    parser = argparse.ArgumentParser("scripts/bench --jobs", description=__doc__)
    choice = parser.add_mutually_exclusive_group().add_argument
    choice("--only", default="", metavar="REGEX", help=f"among {', '.join(names)}")
    choice("--write-docs", action="store_true", help="update the README and docs/figures.md")
    options = parser.parse_args()
    if not any(re.search(options.only, name) for name in names):
        parser.error(f"--only {options.only} matches none of {', '.join(names)}")
    jobs, steps = run(whole_jobs.FAMILIES, options.only), run(single_steps.FAMILIES, options.only)
    summaries = {"jobs": summary("Whole job", jobs), "steps": summary("Single step", steps)}
    print(details(jobs + steps), *summaries.values(), sep="\n\n")
    if options.write_docs:
        for section, results in ("jobs", jobs), ("steps", steps):
            replace_section(README, section, summaries[section])
            replace_section(FIGURES, section, details(results))
        chart(jobs)


if __name__ == "__main__":
    main()
