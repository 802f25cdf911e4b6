from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse
from numpy.exceptions import AxisError

import argpeak
from argpeak._calls import arguments
from argpeak._cli import npy

X = np.zeros((2, 300), np.float32)


@pytest.mark.parametrize(
    ("x", "arguments", "error", "message"),
    [
        (X, {"axis": 2}, AxisError, "axis 2 is out of bounds.*-2 to 1"),
        (X, {"axis": 2**70}, AxisError, str(2**70)),
        (X, {"axis": 1.0}, AxisError, "not 1.0"),
        (X, {"axis": True}, AxisError, "not True"),
        (X, {"axis": "0"}, AxisError, "not '0'"),
        (X, {"axis": (0, None)}, AxisError, r"not \(0, None\)"),
        (X, {"axis": np.array(0.5)}, AxisError, "0.5"),
        (X, {"axis": (1, -1)}, ValueError, "repeats axis 1"),
        (X[:0], {"axis": 0}, ValueError, "axis 0 is empty"),
        (X, {"keepdims": "no"}, ValueError, "keepdims must be True or False"),
        (X, {"nan": "skip"}, ValueError, "nan must be 'propagate' or 'omit', not 'skip'"),
        (X, {"ties": None}, ValueError, "ties must be 'first' or 'last', not None"),
        (X, {"index_dtype": "uint8"}, ValueError, "uint8.*255.*599"),
        (X, {"index_dtype": float}, TypeError, "index_dtype is float64"),
        (X, {"index_dtype": "big"}, TypeError, "index_dtype is 'big'"),
        (X, {"device": "tpu"}, ValueError, "device must be.*not 'tpu'"),
        (X, {"device": "cpu\udcff"}, ValueError, r"device must be.*not 'cpu\\udcff'"),
        (X, {"device": "cpu\0"}, ValueError, "device must be"),
        (X, {"index_dtype": ",,"}, TypeError, "index_dtype is ',,'"),
        (X, {"index_dtype": ("i4", -1)}, TypeError, "index_dtype is"),
        (X, {"keepdims": np.ones(2)}, ValueError, "keepdims must be True or False"),
        ([[1], [2, 3]], {}, ValueError, "x is not an array"),
        ({1, 2}, {}, TypeError, "x is of type set"),
        (X.astype("c8"), {}, TypeError, r"complex.*abs\(\)"),
        (X, {"device": "cuda:99"}, RuntimeError, "cuda:99"),
        (X.astype(complex), {}, TypeError, "x has dtype complex128; the supported types"),
        (X.astype(np.longdouble), {}, TypeError, "x has dtype float128"),
        (["a"], {}, TypeError, "<U1"),
        (None, {}, TypeError, "object"),
    ],
)
def test_bad_arguments(x, arguments, error, message):
    with pytest.raises(error, match=message):
        argpeak.argmax(x, **arguments)


@pytest.mark.parametrize(
    ("out", "error", "message"),
    [
        (np.ones(3, np.int64), ValueError, r"out\[1\] has shape \(3,\).*\(2,\)"),
        (np.ones(2, np.float32), TypeError, r"out\[1\] is float32"),
        (np.ones(2, np.uint8), ValueError, "use a wider type"),
        (np.ones(2, ">i8"), TypeError, "byte order"),
        (np.broadcast_to(np.int64(1), 2), ValueError, "read-only"),
        (np.ma.ones(2, np.int64), ValueError, "unmasked"),
        ([1, 1], ValueError, "not list"),
        (X[0, :2].view(np.int32), ValueError, r"out\[1\] overlaps x"),
    ],
)
def test_a_refused_call_leaves_out_untouched(out, error, message):
    values = np.ones(2, np.float32)
    with pytest.raises(error, match=message):
        argpeak.max(X, axis=1, return_indices=True, out=(values, out))
    assert values.tolist() == [1, 1]


def test_names_that_are_not_text():
    with pytest.raises(ValueError, match="device must be"):
        argpeak.to_device(X, "\udcff")
    with pytest.raises(ValueError, match="name is"):
        argpeak.set_instruction_set("\udcff")


def test_a_sparse_matrix():
    with pytest.raises(TypeError, match=r"x is sparse.*x\.todense\(\)"):
        argpeak.topk(scipy.sparse.eye(3), 1)


def test_tensors_that_have_no_order_or_no_memory(torch):
    for x in (torch.ones(2, dtype=torch.complex64), torch.ones(2, dtype=torch.complex64).conj()):
        with pytest.raises(TypeError, match=r"x is complex.*x\.abs\(\)"):
            argpeak.argmax(x)
    with pytest.raises(ValueError, match=r"sparse.*to_dense"):
        argpeak.argmax(torch.eye(2).to_sparse())
    with pytest.raises(ValueError, match=r"x, of torch\.float32 on meta"):
        argpeak.argmax(torch.ones(2, device="meta"))


def test_two_results_need_a_pair():
    with pytest.raises(ValueError, match="out must be a pair"):
        argpeak.minmax(X, axis=1, out=np.ones((2, 2), np.float32))


def test_an_output_too_large_to_allocate():
    x = np.broadcast_to(np.zeros(2, np.int8), (2**58, 2))
    with pytest.raises(MemoryError):
        argpeak.argmax(x, axis=1)
    with pytest.raises(ValueError, match="too large"):
        argpeak.argmax(np.broadcast_to(np.int8(0), 2**61), axis=())


@pytest.mark.parametrize("failure", [MemoryError, KeyboardInterrupt])
def test_running_out_of_memory_or_an_interrupt_is_not_blamed_on_the_input(monkeypatch, failure):
    def fail(*_):
        raise failure

    monkeypatch.setattr(npy, "open_memmap", fail)
    with pytest.raises(failure):
        npy.load(Path("whole.npy"))
    monkeypatch.setattr(arguments, "np", SimpleNamespace(dtype=fail))
    with pytest.raises(failure):
        arguments.numpy_dtype("int32")
