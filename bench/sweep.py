"""Times seeded random jobs beside NumPy, PyTorch and the memory limit, to find cliffs."""

import argparse
import math
from statistics import geometric_mean
from typing import NamedTuple

import argpeak
import timing
from measure import limit_forms, supported
from pages import FIGURES, replace_section
from sweep_jobs import GROUPS, Draw, Job

# A loss is a job on which a peer is over a tenth faster.
LOSS = 1 / 1.1
TURN = 0.01


class Result(NamedTuple):
    share: float
    gain: float
    name: str

    def __str__(self) -> str:
        return f"{self.share:4.0%} of the limit, {self.gain:5.2f} times the peer: {self.name}"


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench --sweep", description=__doc__)
    add = parser.add_argument
    add("--group", choices=GROUPS, action="append", help="default: all")
    add("--jobs", type=int, default=100, help="in each group")
    add("--seed", type=int, default=1)
    add(
        "--mix",
        choices=["plain", "awkward"],
        action="append",
        help="awkward adds views, uneven windows, other rules, NaN, -inf and -0",
    )
    add("--write-docs", action="store_true", help="update docs/figures.md")
    return parser.parse_args()


def measure(job: Job) -> Result:
    limits = limit_forms(job.inputs, job.ours(), is_thorough=False)
    peers = timing.fastest(supported("a peer", list(job.peers), verbose=False))
    contenders = {"ours": [job.ours], "limit": limits} | ({"peer": peers} if peers else {})
    seconds = timing.race(contenders, 2, TURN)
    gain = seconds.get("peer", math.inf) / seconds["ours"]
    return Result(min(seconds["limit"] / seconds["ours"], 1), gain, job.name)


def sweep(group: str, mix: str, options: argparse.Namespace) -> str:
    draw = Draw(options.seed, mix == "awkward")
    results = sorted(measure(GROUPS[group](draw)) for _ in range(options.jobs))
    tenth = len(results) // 10
    losses = [result for result in results if result.gain < LOSS]
    print(f"\n{group}, {mix}: the worst tenth, and every loss")
    print(*sorted({*results[: tenth + 1], *losses}), sep="\n", flush=True)
    gains = [result.gain for result in results if result.gain < math.inf]
    return (
        f"| {group} | {mix} | {geometric_mean(result.share for result in results):.0%} "
        f"| {results[tenth].share:.0%} | {geometric_mean(gains):.1f} | {min(gains):.1f} "
        f"| {len(losses)} |"
    )


if __name__ == "__main__":
    chosen = arguments()
    rows = [
        sweep(group, mix, chosen)
        for group in chosen.group or GROUPS
        for mix in chosen.mix or ["plain", "awkward"]
    ]
    text = "\n".join(
        [
            f"{chosen.jobs} jobs a row, seed {chosen.seed}, on {argpeak.get_instruction_set()}.\n",
            "| Jobs | Mix | Of the limit | A tenth under | Times the peer | Lowest | Losses |",
            "| --- | --- | ---: | ---: | ---: | ---: | ---: |",
            *rows,
        ]
    )
    print(f"\n{text}")
    if chosen.write_docs:
        replace_section(FIGURES, "sweep", text)
