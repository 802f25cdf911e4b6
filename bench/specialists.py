"""Times argpeak beside what a user would pick for each job: a specialist, or several steps."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from statistics import geometric_mean
from typing import Any, NamedTuple

import cv2
import faiss
import numpy as np
import numpy_groupies
import pandas as pd
import polars as pl
import scipy.signal
import scipy.sparse
import torch
import tsdownsample
from torch.nn.functional import cross_entropy, interpolate

import argpeak
import argpeak.pandas
import argpeak.signal
import timing
from pages import FIGURES, PERFORMANCE, replace_row, replace_section
from workloads import Array, Form

rng = np.random.default_rng(0)


class Race(NamedTuple):
    name: str
    ours: Form
    peer_name: str
    peer: Form
    # From argpeak's result and the peer's to two arrays that must be nearly equal.
    comparable: Callable[[Any, Any], tuple[Any, Any]] = lambda a, b: (a, b)


def noise(*shape: int) -> Array:
    return rng.standard_normal(shape, np.float32)


def _torch_sample(logits: Any, top_k: int | None, uniform: Any) -> Any:
    values, order = logits.topk(top_k) if top_k else logits.sort(descending=True)
    running = values.softmax(-1).cumsum(-1)
    kept = running.gather(1, torch.searchsorted(running, torch.full_like(uniform, 0.9)))
    return order.gather(1, torch.searchsorted(running, uniform * kept))[:, 0]


def _softmax_and_max(x: Any, axis: int) -> Any:
    return x.softmax(axis).max(axis)


def _resized_max(x: Any, with_softmax: bool) -> Any:
    large = interpolate(x, (512, 512), mode="bilinear")
    return tuple(_softmax_and_max(large, 1)) if with_softmax else large.max(1).indices


def _resized_above_zero(x: Any, size: tuple[int, int]) -> Any:
    return interpolate(x[None], size, mode="bilinear")[0] > 0


def _round_objects(count: int, shape: tuple[int, int]) -> Array:
    """Logits like a detector's, where each plane has one round object with a noisy edge."""
    centres = rng.random((2, count, 1, 1)) * np.reshape(shape, (2, 1, 1, 1))
    radii = rng.uniform(0.04, 0.2, (count, 1, 1)) * shape[1]
    distances = np.hypot(*(np.indices(shape)[:, None] - centres))
    logits: Array = np.clip(radii - distances, -8, 8) + 0.7 * noise(count, *shape)
    return logits.astype(np.float32)


def logits_and_masks() -> Iterator[Race]:
    for rows, top_k in (1, None), (16, None), (16, 50):
        ranks = rng.permuted(np.tile(np.arange(1, 151_937), (rows, 1)), axis=1)
        x, uniform = torch.from_numpy(np.float32(-1.8 * np.log(ranks))), torch.rand(rows, 1)
        ours = partial(argpeak.sample, x, top_k=top_k, top_p=0.9, uniform=uniform[:, 0])
        yield Race(
            f"sample {rows} x 151936, top_k {top_k}",
            ours,
            "PyTorch",
            partial(_torch_sample, x, top_k, uniform),
        )
    for shape, axis in ((1, 151_936), 1), ((640, 6625), 1), ((21, 512, 512), 0), ((1 << 18, 21), 1):
        x = torch.from_numpy(4 * noise(*shape))
        ours = partial(argpeak.most_likely, x, axis)
        yield Race(
            f"most_likely {shape}, axis {axis}", ours, "PyTorch", partial(_softmax_and_max, x, axis)
        )
    x, tokens = torch.from_numpy(4 * noise(256, 50_257)), torch.randint(50_257, (256,))
    yield Race(
        "log_probabilities 256 x 50257",
        partial(argpeak.log_probabilities, x, tokens),
        "PyTorch",
        partial(cross_entropy, x, tokens, reduction="none"),
        lambda logs, losses: (logs, -losses),
    )
    for classes, side, with_softmax in (150, 128, False), (21, 65, False), (150, 128, True):
        x = torch.from_numpy(noise(1, classes, side, side))
        yield Race(
            f"argmax_resized {classes} x {side} to 512{', probabilities' * with_softmax}",
            partial(argpeak.argmax_resized, x, 512, return_probabilities=with_softmax),
            "PyTorch",
            partial(_resized_max, x.to(memory_format=torch.channels_last), with_softmax),
        )
    for count, small, size in (30, (160, 160), (640, 640)), (3, (256, 256), (1500, 2250)):
        x = torch.from_numpy(_round_objects(count, small))
        yield Race(
            f"threshold_resized {count} x {small[0]} to {size[0]} x {size[1]}",
            partial(argpeak.threshold_resized, x, size),
            "PyTorch",
            partial(_resized_above_zero, x, size),
        )


def pruning_and_search() -> Iterator[Race]:
    w = noise(4096, 4096)
    k, blocks = w.size // 5, torch.from_numpy(w).view(-1, 4)

    def two_of_four() -> Any:
        best = blocks.abs().topk(2, sorted=False).indices
        return torch.zeros(blocks.shape, dtype=torch.bool).scatter_(1, best, True).view(w.shape)

    def threshold() -> Any:
        return np.partition(np.abs(w), -k, None)[-k]

    yield Race("kth of 17 million", lambda: argpeak.kth(w, k, order="absmax"), "NumPy", threshold)
    yield Race(
        "topk_mask of 17 million",
        lambda: argpeak.topk_mask(w, k, order="absmax"),
        "NumPy",
        lambda: np.abs(w) >= threshold(),
    )
    yield Race(
        "2:4 sparsity",
        lambda: argpeak.topk_mask(w, 2, 1, over=argpeak.Blocks(4), order="absmax"),
        "PyTorch",
        two_of_four,
    )
    for rows, length, best in (256, 100_000, 100), (64, 128_000, 2048), (16384, 256, 8):
        x = noise(rows, length)
        yield Race(
            f"topk {rows} x {length}, k {best}",
            partial(argpeak.topk, x, best),
            "Faiss",
            partial(faiss.kmax, x, best),
            lambda a, b: (a[0], b[0]),
        )


def _pandas_best(frame: Any, by: str, k: int) -> Any:
    if k == 1:
        return frame.loc[frame.groupby(by, sort=False, observed=True).loss.idxmax()]
    return frame.sort_values("loss", ascending=False).groupby(by, sort=False).head(k)


def groups_and_tables() -> Iterator[Race]:
    x = rng.random(5_000_000)
    for count in 100, 1_000_000:
        labels = rng.permutation(len(x)) % count
        peer = partial(numpy_groupies.aggregate_nb, labels, x, "argmax", count)
        yield Race(
            f"argmax of {count} labels",
            partial(argpeak.argmax, x, over=argpeak.Labels(labels)),
            "numpy_groupies",
            peer,
        )
    ids = rng.integers(0, 10_000, len(x))
    frame = pd.DataFrame({"loss": x, "id": 20240101 + 7 * ids, "kind": pd.Categorical(ids)})
    frame["name"] = pd.array([f"user-{i}" for i in range(10_000)]).take(ids)
    for by, k in ("id", 1), ("name", 1), ("kind", 1), ("id", 3):
        yield Race(
            f"best_rows by {frame[by].dtype}, k {k}",
            partial(argpeak.pandas.best_rows, frame, "loss", by=by, k=k),
            "pandas",
            partial(_pandas_best, frame, by, k),
            lambda a, b: (a.index.sort_values(), b.index.sort_values()),
        )
    sparse = scipy.sparse.random_array((1_000_000, 1000), density=0.005, format="csr", rng=rng)
    yield Race(
        "argmax of a million sparse rows",
        lambda: argpeak.argmax(sparse, 1),
        "SciPy",
        lambda: sparse.argmax(1),
    )


def series_and_signals() -> Iterator[Race]:
    times = pd.to_datetime(rng.exponential(3600e9 / 4, 5_000_000).cumsum().astype(np.int64))
    series = pd.Series(rng.random(len(times)), times)
    span = argpeak.Rolling("30D", on=times)
    yield Race(
        'Rolling("30D")',
        lambda: argpeak.max(series, over=span),
        "pandas",
        lambda: series.rolling("30D").max(),
    )
    table = noise(20_000, 250)
    columns = pl.from_numpy(table, orient="row")
    yield Race(
        "Rolling(10000) down 20000 x 250",
        lambda: argpeak.max(table, 0, over=argpeak.Rolling(10_000)),
        "Polars",
        lambda: columns.select(pl.all().rolling_max(10_000, min_samples=1)),
    )
    yield Race(
        "Rolling(5) down 20000 x 250",
        lambda: argpeak.max(table, 0, over=argpeak.Rolling(5)),
        "OpenCV",
        lambda: cv2.dilate(table, np.ones((5, 1), np.uint8), anchor=(0, 4)),
    )
    samples, sampler = noise(50_000_000), tsdownsample.MinMaxDownsampler()
    yield Race(
        "argminmax of 2000 bins",
        lambda: argpeak.argminmax(samples, over=argpeak.Blocks(25_000)),
        "tsdownsample",
        lambda: sampler.downsample(samples, n_out=4000, parallel=True),
        lambda a, b: (np.sort(a, None), b),
    )
    beats = rng.normal(290, 20, 30_000).cumsum()
    phase = np.pi * np.interp(np.arange(beats[-1]), beats, np.arange(len(beats)))
    ecg = np.cos(phase) ** 400 + 0.25 * np.cos(phase - 0.9) ** 40 + rng.normal(0, 0.03, len(phase))
    rules = {"height": 0.5, "distance": 100, "prominence": 0.5, "width": 2}
    ours, peer = (partial(one.find_peaks, ecg, **rules) for one in (argpeak.signal, scipy.signal))
    yield Race(
        "signal.find_peaks on 7 hours of ECG",
        ours,
        "SciPy",
        peer,
        lambda a, b: (a[1]["widths"], b[1]["widths"]),
    )


FAMILIES = {
    "Logits and masks": logits_and_masks,
    "Pruning and search": pruning_and_search,
    "Groups and tables": groups_and_tables,
    "Series and signals": series_and_signals,
}


def measure(race: Race) -> list[float]:
    """The seconds of the peer, of argpeak, and of argpeak on AVX2 if that is not its best."""
    found, expected = (np.asarray(one, float) for one in race.comparable(race.ours(), race.peer()))
    if found.shape != expected.shape or np.isclose(found, expected, 1e-4, 0).mean() < 0.9999:
        raise SystemExit(f"{race.name}: the answers differ")
    seconds = list(timing.race({"peer": [race.peer], "ours": [race.ours]}, 2).values())
    if timing.has_better_than_avx2():
        argpeak.set_instruction_set("avx2")
        seconds += timing.race({"ours": [race.ours]}, 2).values()
        argpeak.set_instruction_set(argpeak.instruction_sets()[0])
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench --specialists", description=__doc__)
    choice = parser.add_mutually_exclusive_group().add_argument
    choice("--family", choices=FAMILIES, help="default: all")
    choice("--write-docs", action="store_true", help="update the figures in docs/")
    options = parser.parse_args()
    own = ["argpeak", "AVX2"] if timing.has_better_than_avx2() else ["argpeak"]
    lines = [
        f"| Time in µs | {' | '.join(own)} | Peer | Its time | Times the peer |",
        f"|---|{'---:|' * len(own)}---|---:|---:|",
    ]
    print(*lines, sep="\n")
    for family in [options.family] if options.family else FAMILIES:
        gains = {}
        for race in FAMILIES[family]():
            peer, *ours = (1e6 * seconds for seconds in measure(race))
            gains[race.name] = peer / ours[0]
            lines.append(
                f"| {race.name} | {' | '.join(f'{time:.0f}' for time in ours)} | {race.peer_name} "
                f"| {peer:.0f} | {gains[race.name]:.1f} |"
            )
            print(lines[-1], flush=True)
        mean = geometric_mean(gains.values())
        worst, name = min((gain, name) for name, gain in gains.items())
        if options.write_docs:
            replace_row(PERFORMANCE, family, [f"{mean:.1f}", f"{worst:.1f} ({name})", "-"])
    if options.write_docs:
        replace_section(FIGURES, "specialists", "\n".join(lines))


if __name__ == "__main__":
    main()
