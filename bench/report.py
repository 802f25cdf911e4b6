"""The table and the chart of a run."""

from pathlib import Path
from statistics import geometric_mean

from matplotlib.figure import Figure

from measure import AVX2, LIMIT, OURS, SAME_WORK, UNMASKED, Row

KERNEL_LIBRARIES = ["oneDNN", "XNNPACK"]


def _fastest(row: Row, peers: list[str]) -> float:
    return min(row.seconds[peer] for peer in peers if peer in row.seconds)


def _share(row: Row, name: str = OURS) -> float:
    """Of the limit. A call that beats the plain reading of its bytes has only met the limit."""
    return min(row.seconds[LIMIT] / row.seconds[name], 1)


def _cell(row: Row, name: str) -> str:
    if name not in row.seconds:
        return "-"
    microseconds = row.seconds[name] * 1e6
    digits = 0 if microseconds >= 100 else 1 if microseconds >= 1 else 3
    return f"{microseconds:.{digits}f}" + ("*" if name in row.differing else "")


def progress_line(row: Row, general: list[str]) -> str:
    ours = row.seconds[OURS]
    line = f"{row.name:24}{_cell(row, OURS):>8} us {_share(row):5.0%} of the limit"
    if AVX2 in row.seconds:
        line += f" (AVX2 {_share(row, AVX2):.0%})"
    return line + (f", {_fastest(row, general) / ours:.1f}x the fastest peer" if general else "")


def summary(rows: list[Row], general: list[str]) -> str:
    lines = []
    for name in (OURS, AVX2):
        if name not in rows[0].seconds:
            continue
        share = geometric_mean(_share(row, name) for row in rows)
        lines.append(f"- {name}: **{share:.0%} of the limit**")
        if general:
            gains = [_fastest(row, general) / row.seconds[name] for row in rows]
            lines[-1] += f", **{geometric_mean(gains):.1f} times** the fastest of "
            lines[-1] += f"{', '.join(general)} (lowest {min(gains):.1f})"
    for peer in _peers(rows):
        if peer not in (*general, SAME_WORK, UNMASKED):
            own = SAME_WORK if peer in KERNEL_LIBRARIES else OURS
            gains = [row.seconds[peer] / row.seconds[own] for row in rows if peer in row.seconds]
            lines.append(f"- {geometric_mean(gains):.1f} times {peer} on its {len(gains)}")
            lines[-1] += f"{', at the same work' * (own == SAME_WORK)} (lowest {min(gains):.1f})"
    return "\n".join(["Geometric means:", "", *lines])


def headline(rows: list[Row], general: list[str]) -> list[str]:
    """The mean gain, the worst job, and the mean share of the limit."""
    mean = geometric_mean(_fastest(row, general) / row.seconds[OURS] for row in rows)
    worst, name = min((_fastest(row, general) / row.seconds[OURS], row.name) for row in rows)
    return [f"{mean:.1f}", f"{worst:.1f} ({name})", f"{geometric_mean(map(_share, rows)):.0%}"]


def _peers(rows: list[Row]) -> list[str]:
    names = dict.fromkeys(name for row in rows for name in row.seconds)
    return [name for name in names if name not in (OURS, AVX2, LIMIT)]


def table(rows: list[Row], general: list[str]) -> str:
    columns = [name for name in (OURS, AVX2, LIMIT) if name in rows[0].seconds] + _peers(rows)
    lines = [["Time in µs", *columns, "Of the limit", "Times the fastest"]]
    lines.append(["---", *["---:"] * (len(columns) + 2)])
    for row in rows:
        ours = row.seconds[OURS]
        gain = f"{_fastest(row, general) / ours:.1f}" if general else "-"
        times = [_cell(row, name) for name in columns]
        lines.append([row.name, *times, f"{_share(row):.0%}", gain])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def chart(rows: list[Row], general: list[str], path: Path) -> None:
    figure = Figure(figsize=(8, 1 + 0.26 * len(rows)), layout="constrained")
    axes = figure.subplots()
    names = [row.name for row in rows]
    ours = [100 * _share(row) for row in rows]
    peers = [100 * row.seconds[LIMIT] / _fastest(row, general) for row in rows]
    bars = axes.barh(names, ours, color="#1f6fb4", label="argpeak")
    axes.barh(names, peers, color="#f0a13a", height=0.45, label="fastest peer")
    gains = [f"{_fastest(row, general) / row.seconds[OURS]:.1f}x" for row in rows]
    axes.bar_label(bars, gains, padding=3, fontsize=8)
    axes.set(xlabel="Speed, % of the memory limit", ylim=(len(rows) - 0.4, -0.6))
    axes.set_xlim(0, max(100, *ours) + 10)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    figure.savefig(path, dpi=110)
