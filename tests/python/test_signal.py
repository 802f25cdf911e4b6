"""argpeak.signal.find_peaks beside SciPy's."""

import numpy as np
import pytest
import scipy.signal

import argpeak
from argpeak.signal import find_peaks


def any_bounds(rng, n, low, high):
    least, most = np.sort(rng.uniform(low, high, 2))
    forms = [least, (least, most), (None, most), (None, None), np.full(n, least) + rng.random(n)]
    return [*forms, [forms[-1], None]][rng.integers(6)]


@pytest.mark.filterwarnings("ignore:some peaks have")
def test_it_is_scipys():
    rng = np.random.default_rng(0)
    for _ in range(600):
        n = int(rng.choice([0, 1, 3, 40, 700, 9000]))
        x = [rng.normal(0, 2, n), rng.normal(0, 1, n).cumsum()][rng.integers(2)]
        x = np.repeat(x, rng.choice([1, 1, 2, 5], n))[:n]
        options = {
            "height": any_bounds(rng, n, -2, 4),
            "threshold": any_bounds(rng, n, -1, 1),
            "distance": rng.uniform(1, 30),
            "prominence": any_bounds(rng, n, 0, 6),
            "width": any_bounds(rng, n, 0, 9),
            "wlen": rng.choice([2, 7.5, 100, 1001]),
            "rel_height": rng.choice([0, 0.3, 1, 1.5]),
            "plateau_size": any_bounds(rng, n, 0, 4),
        }
        options = {name: value for name, value in options.items() if rng.random() < 0.4}
        if rng.random() < 0.5:
            x = x.astype(np.int16)
        if rng.random() < 0.4:
            x = np.where(rng.random(n) < rng.choice([0.002, 0.2]), np.nan, x)
        (peaks, properties), expected = (
            one(x, **options) for one in (find_peaks, scipy.signal.find_peaks)
        )
        assert np.array_equal(peaks, expected[0]), options
        assert list(properties) == list(expected[1])
        for name, values in properties.items():
            assert (values.dtype, values.shape) == (expected[1][name].dtype, peaks.shape)
            np.testing.assert_allclose(values, expected[1][name], 1e-12, 1e-12)


def test_a_nan_is_no_lower_sample_and_ends_a_base():
    assert find_peaks([0, 1, 2, np.nan, 4, 5])[0].tolist() == []
    peaks, properties = find_peaks([0, 4, 3, np.nan, 1, 0, 9], prominence=1)
    assert (peaks.tolist(), properties["right_bases"].tolist()) == ([1], [2])


def test_a_rising_sawtooth_whose_bases_are_all_far_away():
    x = np.arange(2_000_001) + np.tile([0, 3], 1_000_001)[:-1]
    peaks, properties = find_peaks(x, width=0)
    assert len(peaks) == 1_000_000
    assert not properties["left_bases"].any()
    assert (properties["prominences"] == 2).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": np.zeros((2, 2))}, "must be 1-D"),
        ({"distance": 0.5}, "distance is 0.5"),
        ({"prominence": 1, "wlen": 1}, "wlen is 1"),
        ({"width": 1, "rel_height": -1}, "rel_height is -1"),
        ({"height": np.zeros(4)}, r"height has shape \(4,\)"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        find_peaks(**{"x": [0, 1, 0]} | options)


def test_the_detectors_function_points_here():
    with pytest.raises(TypeError, match=r"'height'.*use argpeak\.signal\.find_peaks"):
        argpeak.find_peaks(np.zeros(3), height=1)


def test_an_infinite_peak_has_no_width():
    assert find_peaks([0, 1, np.inf, 1, 0], width=0)[1]["widths"].tolist() == [0]
