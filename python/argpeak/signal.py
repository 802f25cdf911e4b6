"""A replacement for scipy.signal.find_peaks that is built on argpeak.local_maxima.

It does not need SciPy. A "sample" is one element of the signal, and a "plateau" is a flat top of
equal samples. A peak's two "bases" are the lowest points on its left and its right, before the
signal rises above the peak or ends.
"""

import math
import numbers
from typing import Any

import numpy as np

import argpeak
from argpeak import _native
from argpeak._arrays import read
from argpeak._arrays.columns import whole
from argpeak._arrays.names import aligned
from argpeak._arrays.operand import Operand
from argpeak._ops.docs import documented
from argpeak._types import Array

__all__ = ["find_peaks"]

# A peak's "thresholds" are how far it rises above its two neighbours. These are their offsets.
_SIDES = {"left_thresholds": -1, "right_thresholds": 1}


@documented
def find_peaks(
    x: Array,
    height: Any = None,
    threshold: Any = None,
    distance: float | None = None,
    prominence: Any = None,
    width: Any = None,
    wlen: float | None = None,
    rel_height: float = 0.5,
    plateau_size: Any = None,
) -> tuple[Array, dict[str, Array]]:
    """The positions of a signal's peaks and a dict of their properties, as from SciPy.

    Each of height, threshold, prominence, width and plateau_size is a least value or a pair (least,
    most), of numbers, None or arrays like x. Giving one also adds its properties. As in SciPy, a
    sample beside a NaN is no peak, and a NaN ends the search for a peak's base.

    x               A 1-D signal. It is read as float64.
    height          Bounds a peak's value.
    threshold       Bounds its rise above the samples on both sides.
    distance        From the highest on, drop one that is nearer than this to a kept one.
    prominence      Bounds its rise above the higher of its two bases.
    width           Bounds its width, in samples.
    wlen            The window around a peak in which its bases must lie.
    rel_height      The width is measured this share of the prominence below the peak.
    plateau_size    Bounds the length of its flat top.
    returns         The peaks' positions, and a dict with an array for each property.

    >>> peaks, properties = argpeak.signal.find_peaks([0, 4, 1, 2, 0, 9, 0], prominence=3)
    >>> peaks, properties["prominences"]
    (array([1, 5]), array([4., 9.]))
    """
    operand = read("x", x)
    signal = _signal_of(operand)
    least, _ = _bounds("height", height, operand)
    if distance is not None and not distance >= 1:
        raise ValueError(f"distance is {distance}, but must be 1 or more")
    # local_maxima is quicker if it drops the low peaks itself, but it takes only a single number as
    # the minimum height.
    is_number = least is not None and np.ndim(least) == 0 and not np.isnan(least)
    found = _Peaks(operand, signal, float(least) if is_number else None)

    if plateau_size is not None:
        left, right = _plateau_edges(signal, found.places)
        found.add(plateau_sizes=right - left + 1, left_edges=left, right_edges=right)
        found.require("plateau_size", plateau_size, "plateau_sizes")
    if height is not None:
        found.add(peak_heights=signal[found.places])
        found.require("height", height, "peak_heights")
    if threshold is not None:
        heights = signal[found.places]
        found.add(**{name: heights - signal[found.places + side] for name, side in _SIDES.items()})
        found.require("threshold", threshold, *_SIDES)
    if distance is not None:
        found.space_out(distance)
    if prominence is not None or width is not None:
        found.add(**_measures(signal, found.places, wlen, None if width is None else rel_height))
        found.require("prominence", prominence, "prominences")
        found.require("width", width, "widths")
    return found.places, found.properties


class _Peaks:
    """The positions and measured properties of the peaks that have passed the filters so far."""

    def __init__(self, x: Operand, signal: Array, least: float | None) -> None:
        self._x = x
        self._signal = signal
        self.places = _maxima(signal, least)
        self.properties: dict[str, Array] = {}

    def add(self, **properties: Array) -> None:
        self.properties |= properties

    def require(self, option: str, bounds: Any, *names: str) -> None:
        sides = zip(
            _bounds(option, bounds, self._x), (np.greater_equal, np.less_equal), strict=True
        )
        for bound, is_within in sides:
            for name in names if bound is not None else ():
                own = bound[self.places] if np.ndim(bound) else bound
                self._keep(is_within(self.properties[name], own))

    def space_out(self, distance: float) -> None:
        # Use NumPy's default, unstable sort, as SciPy does, so that the same one of two equally
        # high peaks is kept.
        order = np.argsort(self._signal[self.places])
        is_kept = np.ones(len(order), bool)
        _native.space_out(self.places, order, float(distance), is_kept)
        self._keep(is_kept)

    def _keep(self, which: Array) -> None:
        self.places = self.places[which]
        self.properties = {name: values[which] for name, values in self.properties.items()}


def _signal_of(x: Operand) -> Array:
    x.refuse_unit("x")
    elements = np.asanyarray(whole(x.data))
    if elements.ndim != 1:
        raise ValueError(
            f"x has shape {elements.shape}, but must be 1-D. argpeak.local_maxima takes batches"
        )
    if elements.dtype.kind in "cmMSU":
        raise TypeError(f"x has dtype {elements.dtype}, but must hold real numbers")
    return np.require(
        np.ma.filled(elements.astype(np.float64, copy=False), np.nan), None, ["C", "A", "E"]
    )


def _maxima(signal: Array, least: float | None) -> Array:
    places = argpeak.local_maxima(signal, threshold=least, border=1).coordinates.ravel()
    if len(places) == 0 or not np.isnan(argpeak.max(signal)):
        return places
    # local_maxima treats a NaN like the end of the signal, so it accepts a peak beside one. SciPy
    # requires a lower sample on both sides, so such peaks are dropped.
    left, right = _plateau_edges(signal, places)
    return places[~np.isnan(signal[left - 1]) & ~np.isnan(signal[right + 1])]


def _bounds(option: str, given: Any, x: Operand) -> tuple[Any, Any]:
    is_pair = hasattr(given, "__len__") and getattr(given, "ndim", 1) > 0 and len(given) == 2
    least, most = given if is_pair else (given, None)
    return _bound(option, least, x), _bound(option, most, x)


def _bound(option: str, given: Any, x: Operand) -> Any:
    """Reads one lower or upper bound as float64: a number, or an array of x's shape.

    None means no bound. A masked entry becomes NaN, so a peak at that position fails the
    comparison.
    """
    if given is None:
        return None
    operand = read(option, float(given) if isinstance(given, numbers.Real) else given)
    operand.refuse_unit(option)
    bound = np.asanyarray(whole(aligned(option, operand, x)), np.float64)
    if bound.shape not in ((), shape := tuple(x.data.shape)):
        raise ValueError(f"{option} has shape {bound.shape}, but must have x's, {shape}, or none")
    return np.ma.filled(bound, np.nan)


def _plateau_edges(signal: Array, places: Array) -> tuple[Array, Array]:
    (ends,) = np.nonzero(signal[:-1] != signal[1:])
    after = np.searchsorted(ends, places)
    return ends[after - 1] + 1, ends[after]


def _measures(
    signal: Array, places: Array, wlen: float | None, rel_height: float | None
) -> dict[str, Array]:
    if wlen is not None and not wlen > 1:
        raise ValueError(f"wlen is {wlen}, but must be above 1")
    if rel_height is not None and not rel_height >= 0:
        raise ValueError(f"rel_height is {rel_height}, but must be 0 or more")
    reach = len(signal) if wlen is None else math.ceil(min(wlen, 2 * len(signal))) // 2
    bases = np.empty((2, len(places)), np.int64)
    rows = np.empty((1 if rel_height is None else 4, len(places)))
    _native.measure_peaks(signal, places, reach, float(rel_height or 0), bases, rows)
    measures = {"prominences": rows[0], "left_bases": bases[0], "right_bases": bases[1]}
    if rel_height is None:
        return measures
    _, levels, left, right = rows
    ends = {"left_ips": left, "right_ips": right}
    return measures | {"widths": right - left, "width_heights": levels} | ends
