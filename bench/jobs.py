"""Times whole jobs before and after their lines change, with all that those jobs do."""

import argparse
import copy
import re
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse
import torch
import torchvision
import transformers
import xarray as xr
from matplotlib.figure import Figure
from torch.nn.functional import interpolate

import argpeak
import argpeak.torch
import argpeak.transformers
import argpeak.xarray
from memory import peak_bytes
from pages import DOCS, FIGURES, README, replace_section
from workloads import Form, Workload


class Job(NamedTuple):
    name: str
    # The line that changes, before and after.
    lines: tuple[str, str]
    before: Form
    after: Form
    # The share of the results that may differ, by rounding. None if they are random.
    tolerance: float | None = 0
    # How many tokens it makes, if it makes any.
    tokens: int = 0


def decoding() -> Iterator[Job]:
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    prompt = transformers.AutoTokenizer.from_pretrained(name)("The sky is", return_tensors="pt")
    rules = {
        "do_sample": True,
        "top_p": 0.9,
        "top_k": 0,
        "max_new_tokens": 24,
        "min_new_tokens": 24,
    }
    for batch in 1, 16:
        inputs = {key: value.repeat(batch, 1) for key, value in prompt.items()} | rules
        yield Job(
            f"Decoding text, batch {batch}",
            ("model.generate(...)", "generate(model, ...)"),
            partial(model.generate, **inputs),
            partial(argpeak.transformers.generate, model, **inputs),
            None,
            24 * batch,
        )


def segmentation() -> Iterator[Job]:
    options = {"weights_backbone": None, "num_classes": 150}
    model = torchvision.models.segmentation.lraspp_mobilenet_v3_large(**options)
    image = torch.rand(1, 3, 512, 512).to(memory_format=torch.channels_last)
    model.to(memory_format=torch.channels_last).requires_grad_(False)

    def logits() -> Any:
        return model.classifier(model.backbone(image))

    yield Job(
        "A segmentation mask",
        ("interpolate(x, size).max(1)", "argmax_resized(x, size)"),
        lambda: interpolate(logits(), (512, 512), mode="bilinear").max(1).indices,
        lambda: argpeak.argmax_resized(logits(), (512, 512)),
        1e-3,
    )


def ct_volume() -> Iterator[Job]:
    logits = torch.empty(1, 118, 100, 128, 128, dtype=torch.float16).normal_()

    def in_slabs() -> Any:
        mask = torch.empty(1, 300, 384, 384, dtype=torch.uint8)
        for first in range(0, 100, 4):
            start = max(first - 1, 0)
            slab = logits[:, :, start : first + 5].to(
                torch.float32, memory_format=torch.channels_last_3d
            )
            large = interpolate(slab, scale_factor=3, mode="trilinear")
            inner = large[:, :, 3 * (first - start) :][:, :, :12]
            mask[:, 3 * first : 3 * first + 12] = inner.max(1).indices
        return mask

    after = partial(argpeak.argmax_resized, logits, (300, 384, 384), index_dtype=torch.uint8)
    yield Job(
        "A CT volume's export",
        ("the same, in slabs", "argmax_resized(x, size)"),
        in_slabs,
        after,
        1e-3,
    )


def pruning() -> Iterator[Job]:
    weights = Workload("", "", "float32", [4096, 11008], {}).x
    k = weights.size // 2

    def by_partition() -> Any:
        sizes = np.abs(weights)
        return weights * (sizes >= np.partition(sizes, -k, None)[-k])

    yield Job(
        "Pruning a layer",
        ("abs(w) >= partition(abs(w), -k)[-k]", 'topk_mask(w, k, order="absmax")'),
        by_partition,
        lambda: weights * argpeak.topk_mask(weights, k, order="absmax"),
        1e-6,
    )


def search() -> Iterator[Job]:
    """BM25 with its scores computed beforehand, for words that follow Zipf's law."""
    rng, documents, words = np.random.default_rng(0), 1_000_000, 50_000
    places = (words ** rng.random(20 * documents)).astype(int), np.arange(20 * documents) // 20
    scores = scipy.sparse.csr_array((rng.random(20 * documents, np.float32), places))
    queries = (words ** rng.uniform(0.2, 1, (50, 4))).astype(int)

    def answers(best: Callable[[Any], Any]) -> Any:
        found = []
        for query in queries:
            total = np.zeros(documents, np.float32)
            for word in query:
                own = slice(*scores.indptr[word : word + 2])
                np.add.at(total, scores.indices[own], scores.data[own])
            found.append(total[best(total)])
        return found

    def by_partition(total: Any) -> Any:
        best = np.argpartition(-total, 10)[:10]
        return best[np.argsort(-total[best])]

    yield Job(
        "BM25 search",
        ("argpartition(-scores, 10)", "topk(scores, 10)"),
        partial(answers, by_partition),
        partial(answers, lambda total: argpeak.topk(total, 10).indices),
    )


def hottest_days() -> Iterator[Job]:
    record = Workload("", "", "float32", [3650, 90, 180], {}, "gaps").x
    heat = xr.DataArray(record, {"time": pd.date_range("2001", periods=3650)}, ["time", "y", "x"])
    yield Job(
        "Each year's hottest day",
        ('groupby("time.year").map(idxmax)', 'idxmax(t, "time", by="time.year")'),
        lambda: heat.groupby("time.year").map(lambda year: year.idxmax("time")),
        lambda: argpeak.xarray.idxmax(heat, "time", by="time.year"),
    )


def depth_projection() -> Iterator[Job]:
    stack = Workload("", "", "uint16", [64, 1024, 1024], {}).x
    palette = np.random.default_rng(0).random((64, 3), np.float32)

    def coloured(brightness: Any, depth: Any) -> Any:
        return palette.take(depth, 0) * brightness[..., None]

    yield Job(
        "A depth projection",
        ("x.max(0), x.argmax(0)", "max(x, 0, return_indices=True)"),
        lambda: coloured(stack.max(0), stack.argmax(0)),
        lambda: coloured(*argpeak.max(stack, 0, return_indices=True)),
    )


def training() -> Iterator[Job]:
    model, images = torchvision.models.resnet18(), torch.rand(8, 3, 128, 128)

    def step(own: Any) -> None:
        own.zero_grad()
        own(images).logsumexp(1).mean().backward()
        torch.optim.SGD(own.parameters(), lr=1e-6).step()

    converted = argpeak.torch.convert(copy.deepcopy(model))
    yield Job(
        "A training step",
        ("model", "convert(model)"),
        partial(step, model),
        partial(step, converted),
        None,
    )


FAMILIES = [
    decoding,
    segmentation,
    ct_volume,
    pruning,
    search,
    hottest_days,
    depth_projection,
    training,
]


class Timed(NamedTuple):
    name: str
    lines: tuple[str, str]
    tokens: int
    # Before and after.
    seconds: list[float]
    peaks: list[int]

    @property
    def gain(self) -> float:
        return self.seconds[0] / self.seconds[1]


def measure(job: Job) -> Timed:
    """They take up to seven turns, or half a minute, and the median of each counts."""
    results: list[Any] = []

    def keep_result(form: Form) -> None:
        results.append(form())

    peaks = [peak_bytes(partial(keep_result, form)) for form in (job.before, job.after)]
    if job.tolerance is not None and np.not_equal(*map(np.asarray, results)).mean() > job.tolerance:
        raise SystemExit(f"{job.name}: the answers differ")
    turns: list[list[float]] = []
    while len(turns) < 7 and np.sum(turns) < 30:
        turns.append([])
        for form in job.before, job.after:
            start = time.perf_counter()
            form()
            turns[-1].append(time.perf_counter() - start)
    return Timed(job.name, job.lines, job.tokens, np.median(turns, 0).tolist(), peaks)


def headlines(rows: list[Timed]) -> str:
    lines = [
        "| Job | Before | After | ms before | ms after | Times as fast |",
        "|---|---|---|---:|---:|---:|",
    ]
    for row in rows:
        code = [line if " in " in line else f"`{line}`" for line in row.lines]
        cells = [row.name, *code, *(f"{1e3 * one:.0f}" for one in row.seconds), f"{row.gain:.1f}"]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def details(rows: list[Timed]) -> str:
    lines = [
        "| Job | Times as fast | Peak MB before | After | Tokens a second before | After |",
        "|---|" + "---:|" * 5,
    ]
    for row in rows:
        rates = [f"{row.tokens / one:.0f}" if row.tokens else "" for one in row.seconds]
        cells = [row.name, f"{row.gain:.2f}", *(f"{one / 1e6:.0f}" for one in row.peaks), *rates]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def chart(rows: list[Timed]) -> None:
    figure = Figure(figsize=(7, 0.9 + 0.3 * len(rows)), layout="constrained")
    axes, names = figure.subplots(), [row.name for row in rows]
    axes.barh(names, [100] * len(rows), color="#d5d9de", label="before")
    bars = axes.barh(
        names, [100 / row.gain for row in rows], 0.55, color="#1f6fb4", label="with argpeak"
    )
    axes.bar_label(bars, [f"{row.gain:.1f}x" for row in rows], padding=3)
    axes.set(xlabel="The whole job's time, %", ylim=(len(rows) - 0.4, -0.6), xlim=(0, 120))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    figure.savefig(DOCS / "jobs.png", dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench --jobs", description=__doc__)
    choice = parser.add_mutually_exclusive_group().add_argument
    choice("--only", default="", metavar="REGEX", help="such as decoding or ct_volume")
    choice("--write-docs", action="store_true", help="update the README and docs/figures.md")
    options = parser.parse_args()
    torch.manual_seed(0)
    families = [one for one in FAMILIES if re.search(options.only, one.__name__)]
    rows = [measure(job) for family in families for job in family()]
    print(headlines(rows), details(rows), sep="\n\n")
    if options.write_docs:
        replace_section(README, "jobs", headlines(rows))
        replace_section(FIGURES, "jobs", details(rows))
        chart(rows)


if __name__ == "__main__":
    main()
