"""Times the browser's back ends beside plain JavaScript loops, in place and with copies."""

import argparse
import re
import sys
from statistics import geometric_mean
from typing import Any

from playwright.sync_api import Browser, sync_playwright

import chromium
import workloads
from browser_jobs import download_report, jobs_report
from chromium import camel, evaluate
from pages import DOCS, FIGURES, replace_section

MANUAL = DOCS / "web.md"
MEASURE = """async (job) =>
    (await import("/bench/measure.js")).measure(job, "/bench/input.bin")"""
RENDERER = """async () => (await import("/package/index.js")).describeDevice("gl")"""


def job_of(workload: workloads.Workload) -> dict[str, Any]:
    args = {camel(name): value for name, value in workload.args.items()}
    job = {"op": camel(workload.op), "shape": workload.shape, "dtype": workload.dtype, "args": args}
    if workload.transpose is not None:
        x = workload.x
        strides = [stride // x.itemsize for stride in x.strides]
        job["view"] = {"shape": list(x.shape), "strides": strides, "args": args}
        job["args"] = args | {"axis": workload.transpose[args["axis"]]}
    return job


def report(rows: dict[str, dict[str, float]], browser: str, renderer: str) -> str:
    in_place, copied = (
        geometric_mean(row["loop"] / row[key] for row in rows.values())
        for key in ("inPlace", "cpu")
    )
    is_software = re.search("SwiftShader|llvmpipe", renderer)
    webgl = "WebGL2, software" if is_software else "WebGL2"
    lines = [
        f"Geometric means: WebAssembly SIMD is **{in_place:.1f} times** the loop in place, and "
        f"{copied:.1f} times with copies.",
        "",
        f"| Time in µs | Loop | In place | Times the loop | With copies | {webgl} |",
        "| --- | ---: | ---: | ---: | ---: | ---: |",
    ]
    for name, row in rows.items():
        loop, own, cpu, gl = (
            f"{row[key] * 1e6:.{int(row[key] < 1e-5)}f}" for key in ("loop", "inPlace", "cpu", "gl")
        )
        lines.append(
            f"| {name} | {loop} | {own} | {row['loop'] / row['inPlace']:.2f} | {cpu} | {gl} |"
        )
    return "\n".join([*lines, "", f"Measured in Chromium {browser}. WebGL2 ran on {renderer}."])


def workloads_report(browser: Browser, url: str, only: str) -> str:
    data = chromium.SITE / "bench" / "input.bin"
    rows = {}
    for workload in (*workloads.load("reduce"), *workloads.load("pool")):
        # A plain loop cannot read 16-bit floats.
        if "float16" not in workload.dtype and re.search(only, workload.name):
            workload.memory.tofile(data)
            rows[workload.name] = row = evaluate(browser, url, MEASURE, job_of(workload))
            print(f"{workload.name:24}{row['loop'] / row['inPlace']:6.1f}x", file=sys.stderr)
    data.unlink()
    return report(rows, browser.version, evaluate(browser, url, RENDERER))


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench --browser", description=__doc__)
    part = parser.add_mutually_exclusive_group()
    part.add_argument("--only", default="", metavar="REGEX", help="run only these workloads")
    part.add_argument("--jobs", action="store_true", help="measure only what docs/web.md states")
    parser.add_argument("--gpu", action="store_true", help="use the GPU, not SwiftShader")
    parser.add_argument(
        "--write-docs", action="store_true", help="update docs/web.md and docs/figures.md"
    )
    options = parser.parse_args()
    sections = []
    with chromium.serving() as url, sync_playwright() as playwright:
        browser = chromium.launch(
            playwright, ("--enable-gpu",) if options.gpu else chromium.SOFTWARE_WEBGL
        )
        if not options.only:
            sections.append((MANUAL, "download", download_report(browser, url)))
            sections.append((MANUAL, "jobs", jobs_report(browser, url)))
        if not options.jobs:
            sections.append((FIGURES, "browser", workloads_report(browser, url, options.only)))
    for page, name, text in sections:
        print(text, end="\n\n")
        if options.write_docs:
            replace_section(page, name, text)


if __name__ == "__main__":
    main()
