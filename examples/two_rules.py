"""Draws the peaks of one signal under both rules, as docs/two_rules.png."""

import sys

import numpy as np
from matplotlib.figure import Figure

import argpeak

SIGNAL = np.array([0, 0, 0, 0, 2, 2, 2, 5, 1, 4, 4, 4, 1, 0, 3, 0, 3, 0, 3, 0, 1, 2, 6, 3])
RULES = {
    "local_maxima(x): each top once, at its centre": argpeak.local_maxima(SIGNAL),
    "find_peaks(x, 3): whatever wins its window": argpeak.find_peaks(SIGNAL, 3),
}

figure = Figure(figsize=(8, 3.6), layout="constrained")
for axes, (title, (values, places)) in zip(figure.subplots(2), RULES.items(), strict=True):
    axes.plot(SIGNAL, ".-", color="#1f6fb4")
    axes.plot(places[:, 0], values, "o", color="#e0701a", markersize=11, fillstyle="none", mew=2)
    axes.set(xticks=[], yticks=[], ylim=(-0.8, 7))
    axes.set_title(title, loc="left", fontsize=11)
    axes.spines[:].set_visible(False)
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "two_rules.png", dpi=100)
