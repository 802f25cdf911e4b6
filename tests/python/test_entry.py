"""The one way in: plain arrays go straight to the native module, and all else gets the same."""

import inspect
import pickle
import pydoc
import sys
import typing
import weakref

import numpy as np
import pytest

import argpeak
from samples import as_tuple, assert_same_bits

X = np.random.default_rng(0).random((4, 300), np.float32)
POOLED = argpeak.max_pool(X, (2,), return_indices=True)
CALLS = [
    ("max", (X, 1), {"return_indices": True, "nan": "omit", "index_dtype": np.int16}),
    ("absmin", (X[:1], -1), {"return_indices": True}),
    ("minmax", (X[0, :100],), {}),
    ("argminmax", (X[:1, :100], 1), {}),
    ("argmin", (X[0],), {"where": X[1] > 0.5}),
    ("argmax", (X,), {"axis": 0, "over": argpeak.Labels(np.array([0, 1, 1, 0]))}),
    ("topk", (X, 3), {"order": "min", "ties": "last"}),
    ("min_pool", (X, (3,)), {"padding": "same"}),
    ("adaptive_max_pool", (X, (2, 2)), {}),
    ("max_unpool", (*POOLED, (300,), (2,)), {}),
    ("find_peaks", (X, (3, 3)), {"threshold": 0.9}),
    ("local_minima", (X, 1), {"k": 2}),
]


def python_frames_in(function, arguments, options):
    events = []
    sys.setprofile(lambda _, event, __: events.append(event))
    try:
        function(*arguments, **options)
    finally:
        sys.setprofile(None)
    return events.count("call")


@pytest.mark.parametrize(("name", "arguments", "options"), CALLS)
def test_numpy_arrays_enter_no_python(name, arguments, options):
    function = getattr(argpeak, name)
    adapted = (np.ma.array(arguments[0]), *arguments[1:])
    assert python_frames_in(function, arguments, options) == 0
    assert python_frames_in(function, adapted, options) > 0
    found, expected = function(*arguments, **options), function(*adapted, **options, device="cpu")
    assert type(found) is type(expected)
    assert_same_bits(found, expected)


@pytest.mark.parametrize(("name", "arguments", "options"), CALLS)
def test_plain_tensors_enter_no_python(torch, name, arguments, options):
    function = getattr(argpeak, name)
    tensors = (torch.from_numpy(arguments[0]), *arguments[1:])
    expected = function(*arguments, **options)
    for _ in range(2):  # The first tensor of a process introduces PyTorch.
        assert_same_bits(
            tuple(one.numpy() for one in as_tuple(function(*tensors, **options))), expected
        )
    assert python_frames_in(function, tensors, options) == 0


def test_they_are_functions_to_python():
    assert inspect.signature(argpeak.topk).parameters["axis"].default == -1
    assert typing.get_type_hints(argpeak.topk)["return"] is argpeak.ValuesAndIndices
    assert "topk(x" in "".join(pydoc.render_doc(argpeak.topk, renderer=pydoc.plaintext).split())
    assert pickle.loads(pickle.dumps(argpeak.topk)) is weakref.ref(argpeak.topk)() is argpeak.topk
    assert argpeak.argmax(**{"".join("x"): X, "".join("axis"): 1}).shape == (4,)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((X,), {}, "missing 1 required positional argument: 'k'"),
        ((X, 1, 0, "min"), {}, "takes from 2 to 3 positional arguments"),
        ((X, 1), {"k": 2}, "multiple values for argument 'k'"),
        ((X, 1), {"is_time": True}, "unexpected keyword argument 'is_time'"),
    ],
)
def test_mistakes_get_pythons_own_messages(arguments, options, message):
    with pytest.raises(TypeError, match=message):
        argpeak.topk(*arguments, **options)


def test_the_native_module_drops_no_option():
    with pytest.raises(TypeError, match="topk has no option largest"):
        argpeak._native.topk({"x": X, "k": 1, "largest": False})
