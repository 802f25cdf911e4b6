"""Times the JavaScript package on what follows a model, in Node and Chromium, and weighs it."""

import gzip
import json
import subprocess
from statistics import geometric_mean, median
from typing import Any

from playwright.sync_api import Browser

import chromium

LOADS = 5
# Each script takes the site's address.
LOAD = """async (site) => {
  const start = performance.now();
  await import(`${site}/package/index.js`);
  return performance.now() - start;
}"""
MEASURE = """async (site) => {
  const { measureJobs, measureShortRows } = await import(`${site}/bench/model_jobs.js`);
  return { jobs: measureJobs(), short: measureShortRows() };
}"""


def in_node(script: str) -> Any:
    program = f"console.log(JSON.stringify(await ({script})(process.argv[1])))"
    command = ["node", "--input-type=module", "--eval", program, chromium.SITE.as_uri()]
    return json.loads(subprocess.check_output(command))


def download_bytes() -> tuple[int, int]:
    """The size of the package's code, as it is and gzipped."""
    paths = [path for kind in ("js", "wasm") for path in chromium.SITE.glob(f"package/*.{kind}")]
    files = [path.read_bytes() for path in paths]
    return sum(map(len, files)), sum(len(gzip.compress(file, 6)) for file in files)


def download_report(browser: Browser, url: str) -> str:
    plain, zipped = download_bytes()
    node = median(in_node(LOAD) for _ in range(LOADS))
    page = median(chromium.evaluate(browser, url, LOAD, url) for _ in range(LOADS))
    return (
        f"The download is **{zipped / 1000:.0f} KB** gzipped, or {plain / 1e6:.1f} MB without "
        f"compression. The import takes {node:.0f} ms in Node,\nand {page:.0f} ms in Chromium from "
        "a server on the same machine."
    )


def cells(timing: dict[str, float]) -> str:
    loop, own = (
        f"{timing[key] * 1e6:.{2 if timing[key] < 1e-5 else 0}f}" for key in ("loop", "argpeak")
    )
    return f"{loop} | {own} | {timing['loop'] / timing['argpeak']:.2f}"


def jobs_report(browser: Browser, url: str) -> str:
    node, page = in_node(MEASURE), chromium.evaluate(browser, url, MEASURE, url)
    in_each = [
        geometric_mean(job["loop"] / job["argpeak"] for job in run["jobs"]) for run in (node, page)
    ]
    rows = zip(node["jobs"] + node["short"], page["jobs"] + page["short"], strict=True)
    node_version = subprocess.check_output(["node", "--version"], text=True).strip("v\n")
    return "\n".join(
        [
            f"Over the first ten jobs, argpeak is **{in_each[0]:.1f} times** as fast as the loop "
            f"in Node {node_version}, and\n**{in_each[1]:.1f} times** in Chromium "
            f"{browser.version} (geometric means). A ratio under 1 is a loss.",
            "",
            "| Time in µs | Node: loop | argpeak | Ratio | Chromium: loop | argpeak | Ratio |",
            "| --- | ---: | ---: | ---: | ---: | ---: | ---: |",
            *(f"| {first['name']} | {cells(first)} | {cells(second)} |" for first, second in rows),
        ]
    )
