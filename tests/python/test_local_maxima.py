"""Local maxima beside SciPy's and scikit-image's. The C++ suite has the reference's tests."""

import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
import skimage.morphology

import argpeak
from samples import FLOATS


def places(x, *axis, **options):
    return argpeak.local_maxima(x, *axis, **options).coordinates.tolist()


def test_where_find_peaks_surprises():
    assert places([0, 2, 2, 2, 5, 0]) == [[4]]
    assert places(np.zeros((8, 8))) == []
    frame = np.full((9, 9), -5)
    frame[5, 6] = -1
    assert places(frame) == [[5, 6]]
    assert places([0, 5] * 10, distance=3) == [[1], [5], [9], [13], [17]]


def test_ends_nans_and_rings():
    assert places([5, 3, np.nan, 4, np.nan, 1, 2, 2]) == [[0], [6]]
    assert places([5, 3, 4, 4], border=1) == places([7]) == places(np.zeros((0, 3))) == []
    assert places([0, np.nan, 9, 8, np.nan, 0, np.inf], prominence=9) == [[2]]
    ring = np.pad(np.pad([[0]], 1, constant_values=1), 1)
    assert places(ring) == [[1, 2]]
    assert argpeak.local_minima(ring, border=1).coordinates.tolist() == [[2, 2]]


def test_a_batch_comes_in_c_order():
    x = np.array([[0, 9], [5, 0], [0, 3], [7, 0]], np.uint8)
    values, coordinates = argpeak.local_maxima(x, 0, k=2)
    assert (values.dtype, values.tolist()) == (np.uint8, [9, 5, 3, 7])
    assert coordinates.tolist() == [[0, 1], [1, 0], [2, 1], [3, 0]]


@pytest.mark.parametrize("length", [200, 40_000])
def test_signals_agree_with_scipy(length):
    rng = np.random.default_rng(length)
    for _ in range(40):
        x = rng.standard_normal(length) + rng.standard_normal(length).cumsum() * rng.random()
        options = {"prominence": rng.choice([None, 0.5, 2, 6]), "distance": None}
        # SciPy's distance keeps either of two equal peaks.
        if rng.random() < 0.5:
            x = x.round()
        else:
            options["distance"] = rng.choice([1, 3, 7.5, 60, 10**6])
        height = rng.choice([None, np.median(x)])
        expected, _ = scipy.signal.find_peaks(x, height, **options)
        maxima = argpeak.local_maxima(x, threshold=height, border=1, **options)
        minima = argpeak.local_minima(-x, threshold=height and -height, border=1, **options)
        assert maxima.coordinates[:, 0].tolist() == expected.tolist()
        assert minima.coordinates[:, 0].tolist() == expected.tolist()


@pytest.mark.parametrize("shape", [(90, 300), (12, 20, 70)])
@pytest.mark.parametrize("border", [0, 1])
def test_images_agree_with_scikit_image(shape, border):
    noise = np.random.default_rng(0).standard_normal(shape)
    for width in (0, 1, 3):
        smooth = scipy.ndimage.gaussian_filter(noise, width)
        x = np.clip(smooth / smooth.std() * 3, -4, 5).astype(np.int8)
        plateaus = skimage.morphology.local_maxima(x, allow_borders=not border)
        labels, count = scipy.ndimage.label(plateaus, np.ones([3] * x.ndim))
        found = labels[tuple(argpeak.local_maxima(x, border=border).coordinates.T)]
        assert sorted(found) == list(range(1, count + 1))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_prominence_is_exact(dtype):
    x = np.array([0.25, 3, 1.5, 2, -1], dtype)
    assert places(x, prominence=0.5) == [[1], [3]]
    assert places(x, prominence=2.75) == [[1]]
    assert places(x, prominence=np.nextafter(2.75, 3)) == []


def test_a_huge_plateau_needs_no_recursion():
    snake = np.zeros((2001, 2001), bool)
    snake[::2] = snake[1::4, 0] = snake[3::4, -1] = True
    assert places(snake) == [[1000, 1000]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, r"4 axes \(by default all\)"),
        ({"axis": ()}, "0 axes"),
        ({"axis": (1, -3)}, "repeats"),
        ({"axis": (0, 1), "prominence": 1}, "one searched axis"),
        ({"axis": 0, "prominence": np.nan}, "prominence is NaN"),
        ({"axis": 0, "distance": 0}, "at least 1"),
        ({"axis": 0, "distance": "far"}, "one number"),
        ({"axis": 0, "border": -1}, "border is -1"),
        ({"axis": 0, "k": -1}, "k is -1"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        argpeak.local_maxima(np.zeros((2, 2, 2, 2)), **options)


def test_only_the_cpu_has_it(device):
    if device == "cpu":
        assert places([0, 1], device=device) == [[1]]
    else:
        with pytest.raises(RuntimeError, match="local maxima"):
            places([0, 1], device=device)
