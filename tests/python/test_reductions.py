import inspect
import pickle

import numpy as np
import pytest

import argpeak
import reference
from samples import DTYPES, assert_same_bits, awkward, scattered

X = np.array([[3, -9, 3], [7, 0, -1]], np.float32)


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_reduction_matches_the_reference(dtype):
    rng = np.random.default_rng(DTYPES.index(dtype))
    for _ in range(12):
        shape = rng.permutation([rng.integers(1, 70), 3, 2, 1])[: rng.integers(0, 5)]
        x = scattered(rng, awkward(rng, dtype, shape))
        axes = tuple(axis for axis in range(x.ndim) if rng.random() < 0.5)
        rules = {"nan": rng.choice(["propagate", "omit"]), "ties": rng.choice(["first", "last"])}
        expected = {}
        for order in ("max", "min", "absmax", "absmin"):
            indices, values, alone = expected[order] = reference.reduce(x, order, axes, **rules)
            function = getattr(argpeak, order)
            assert_same_bits(function(x, axes, **rules), alone)
            assert_same_bits(function(x, axes, return_indices=True, **rules), (values, indices))
            assert_same_bits(getattr(argpeak, f"arg{order}")(x, axes, **rules), indices)
        low, high = expected["min"], expected["max"]
        assert_same_bits(argpeak.argminmax(x, axes, **rules), (low[0], high[0]))
        assert_same_bits(argpeak.minmax(x, axes, **rules), (low[2], high[2]))


@pytest.mark.parametrize("name", ["max", "min", "absmax", "absmin"])
@pytest.mark.parametrize("prefix", ["", "arg"])
def test_the_shortcut_agrees_with_the_general_path(prefix, name):
    function = getattr(argpeak, prefix + name)
    assert_same_bits(function(X), function(x=X))
    assert_same_bits(function(X, 1), function(x=X, axis=1))
    assert_same_bits(function(X, axis=-2), function(x=X, axis=0))
    row = np.array([5, -128, 127, 5], np.int8)[::-1]
    assert_same_bits(function(row, -1), function(x=row))
    assert_same_bits(function(X[0]), function(x=X[0]))
    assert function(X, keepdims=True).shape == (1, 1)
    assert pickle.loads(pickle.dumps(function)) is function
    assert list(inspect.signature(function).parameters)[:3] == ["x", "axis", "keepdims"]
    assert "index_dtype" in function.__doc__


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "int8"])
@pytest.mark.parametrize("length", [1, 128, 129, 5000, 2**17 + 3, 2**19 + 200])
def test_one_row_agrees_with_the_general_path(dtype, length):
    rng = np.random.default_rng(length)
    x = rng.integers(-3, 4, (1, 1, length)).astype(dtype)
    argpeak.set_num_threads(1)
    try:
        for special in [9, -9, 9, np.nan, np.nan][: 3 if dtype == "int8" else 5]:
            x[..., rng.integers(length)] = special
            for function in (argpeak.argmax, argpeak.argmin, argpeak.argabsmax, argpeak.max):
                for axis in (-1, 2, 0):
                    assert_same_bits(function(x, axis), function(x=x, axis=axis))
                assert_same_bits(function(x), function(x=x))
    finally:
        argpeak.set_num_threads(0)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_a_full_reduction_gives_a_scalar(dtype):
    value, index = argpeak.max(np.array([0, 1, 0], dtype), return_indices=True)
    assert (type(value), value, type(index), index) == (dtype.type, 1, np.int64, 1)


def test_pairs_are_named():
    best = argpeak.max(X, axis=1, return_indices=True)
    assert (best.values.tolist(), best.indices.tolist()) == ([3, 7], [0, 0])
    assert argpeak.minmax(X)._asdict() == {"min": -9, "max": 7}


def test_out_is_filled_and_returned():
    table = np.zeros((3, 2), np.uint8)
    column = table[:, 1]
    assert argpeak.argmax(X, axis=0, out=column) is column
    assert table.tolist() == [[0, 1], [0, 1], [0, 0]]

    record = np.zeros(2, [("value", "f4"), ("index", "i2")])
    out = (record["value"], record["index"])
    assert argpeak.min(X, axis=1, return_indices=True, out=out).indices is out[1]
    assert record.tolist() == [(-9, 1), (-1, 2)]


@pytest.mark.parametrize("spelling", ["uint16", np.uint16, np.dtype("u2")])
def test_index_dtype_spellings(spelling):
    assert argpeak.argmax(X, axis=1, index_dtype=spelling).dtype == np.uint16


@pytest.mark.parametrize("axis", [1, -1, np.int8(1), (1,), [1], np.array([1]), range(1, 2)])
def test_axis_spellings(axis):
    assert argpeak.argmin(X, axis).tolist() == [1, 2]
