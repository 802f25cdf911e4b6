"""The rules for one set of elements, in Python's exact arithmetic."""

import math

import numpy as np

from samples import FLOATS


def ranking(elements, order, nan="propagate", ties="first"):
    """The places of the elements that compete, best first."""
    exact = float if elements.dtype in FLOATS else int
    numbers = [exact(element) for element in elements]

    def goodness(place):
        number = abs(numbers[place]) if "abs" in order else numbers[place]
        size = (1, 0) if number != number else (0, number if "max" in order else -number)
        return (size, place if ties == "last" else -place)

    competing = [i for i, number in enumerate(numbers) if nan == "propagate" or number == number]
    return sorted(competing, key=goodness, reverse=True)


def value_dtype(dtype, order):
    return np.dtype(f"u{dtype.itemsize}") if "abs" in order and dtype.kind == "i" else dtype


def reported(element, order):
    if "abs" not in order:
        return element
    return abs(element) if element.dtype in FLOATS else abs(int(element))


def winner(elements, order, nan="propagate", ties="first"):
    """(index, value with an index, value alone)."""
    places = ranking(elements, order, nan, ties)
    if not places:
        return -1, math.nan, math.nan
    value = alone = reported(elements[places[0]], order)
    if elements.dtype in FLOATS and math.isnan(value):
        alone = math.nan
    elif elements.dtype in FLOATS and value == 0 and "abs" not in order:
        signs = [math.copysign(1, element) for element in elements if element == 0]
        alone = math.copysign(0, max(signs) if order == "max" else min(signs))
    return places[0], value, alone


def pool(x, kernel, stride, padding, dilation, order, nan, ties):
    """(values, plane indices) for one plane, none of whose windows is empty."""
    places = np.pad(np.arange(x.size).reshape(x.shape), padding, constant_values=-1)
    spans = [d * (k - 1) + 1 for k, d in zip(kernel, dilation, strict=True)]
    windows = np.lib.stride_tricks.sliding_window_view(places, spans)
    windows = windows[tuple(slice(None, None, step) for step in (*stride, *dilation))]
    values, indices = (
        np.empty(windows.shape[: x.ndim], x.dtype),
        np.empty(windows.shape[: x.ndim], np.int64),
    )
    for at in np.ndindex(values.shape):
        members = windows[at][windows[at] >= 0]
        place, values[at], _ = winner(x.flat[members], order, nan, ties)
        indices[at] = members[place] if place >= 0 else -1
    return values, indices


def reduce(x, order, axes, nan, ties):
    """(indices, values with indices, values alone)."""
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    shape = [x.shape[axis] for axis in kept]
    sets = x.transpose(kept + sorted(axes)).reshape(math.prod(shape), -1)
    columns = zip(*(winner(elements, order, nan, ties) for elements in sets), strict=True)
    dtypes = (np.int64, *[value_dtype(x.dtype, order)] * 2)
    return [np.array(c, dtype).reshape(shape) for c, dtype in zip(columns, dtypes, strict=True)]


def worst_result(dtype, order):
    """Of a float: what a place that top-k leaves over holds."""
    highest = 448 if dtype.name == "float8_e4m3fn" else np.inf
    return {"max": -highest, "absmax": 0}.get(order, highest)
