"""Draws three uses of medians and quantiles, on made-up data, and saves median_stack.png.

Needs matplotlib and xarray. An argument gives another path for the picture.
"""

import sys
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

import argpeak
import argpeak.xarray

FRAMES, HEIGHT, WIDTH = 9, 120, 180
ROWS, COLUMNS = np.mgrid[:HEIGHT, :WIDTH]
rng = np.random.default_rng(0)


def night_sky() -> Any:
    """Makes a galaxy among some stars."""
    sky = 0.7 * np.exp(-np.hypot((ROWS - 60 + (COLUMNS - 90) / 3) / 13, (COLUMNS - 90) / 32))
    for row, column, brightness in rng.random((60, 3)) * [HEIGHT, WIDTH, 1]:
        sky += brightness * np.exp(-((ROWS - row) ** 2 + (COLUMNS - column) ** 2) / 1.5)
    return sky


def exposure(sky: Any) -> Any:
    """Adds noise and the trail of one satellite."""
    angle, row, column = rng.random(3) * [np.pi, HEIGHT, WIDTH]
    distance = (ROWS - row) * np.cos(angle) - (COLUMNS - column) * np.sin(angle)
    return sky + 3 * np.exp(-(distance**2)) + rng.normal(0, 0.03, sky.shape)


def show(panel: Any, title: str, picture: Any, low: float, high: float) -> None:
    panel.imshow(picture, cmap="gray", vmin=low, vmax=high)
    panel.set(title=title, xticks=[], yticks=[])


def draw_stack(panels: Any, sky: Any) -> None:
    frames = np.stack([exposure(sky) for _ in range(FRAMES)])
    median = argpeak.median(frames, axis=0)
    np.testing.assert_array_equal(median, np.median(frames, axis=0))
    show(panels[0], f"One of {FRAMES} frames", frames[0], 0, 0.7)
    show(panels[1], "Their mean keeps every trail", frames.mean(0), 0, 0.7)
    show(panels[2], "Their median removes the trails", median, 0, 0.7)


def draw_months(panel: Any) -> None:
    days = pd.date_range("1996", "2025-12-31")
    season = np.cos(2 * np.pi * (days.day_of_year.to_numpy() - 200) / 365)
    heat = xr.DataArray(rng.normal(11 + 9 * season, 4 - season), {"time": days})
    normals = argpeak.xarray.quantile(heat, [0.1, 0.5, 0.9], "time", by="time.month")
    low, middle, high = normals.transpose("quantile", "month").values
    panel.fill_between(normals.month, low, high, color="#c5dbee", label="10% to 90%")
    panel.plot(normals.month, middle, color="#1f6fb4", label="median")
    panel.set(title="Percentiles by month, °C", xlim=(1, 12))
    panel.set_xticks(normals.month, list("JFMAMJJASOND"))
    panel.legend(frameon=False, loc="lower center")
    panel.spines[["top", "right"]].set_visible(False)


def draw_clipping(panels: Any, sky: Any) -> None:
    photo = sky + rng.normal(0, 0.01, sky.shape)
    photo[rng.random(sky.shape) < 0.001] = 12  # These are the sensor's hot pixels.
    show(panels[0], "Scaled from minimum to maximum", photo, *argpeak.minmax(photo))
    show(panels[1], "Clipped at 1% and 99%", photo, *argpeak.quantile(photo, [0.01, 0.99]))


def main() -> None:
    figure = Figure(figsize=(10, 5), layout="constrained")
    top, bottom = figure.subplots(2, 3)
    sky = night_sky()
    draw_stack(top, sky)
    draw_months(bottom[0])
    draw_clipping(bottom[1:], sky)
    path = sys.argv[1] if len(sys.argv) > 1 else "median_stack.png"
    figure.savefig(path, dpi=85)
    print(f"Saved {path}")


if __name__ == "__main__":
    main()
