"""Arrays as people have them."""

import array
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import argpeak

X = np.array([[3, -9, 3], [7, 0, -1]], np.float32)


def memory_mapped(folder):
    np.save(folder / "x.npy", X)
    return np.load(folder / "x.npy", mmap_mode="r")


def record_field(_):
    records = np.zeros(X.shape, [("flag", "u1"), ("score", "f4")])
    records["score"] = X
    return records["score"]


@pytest.mark.parametrize(
    "make",
    [
        memory_mapped,
        record_field,
        lambda _: np.frombuffer(X.tobytes(), np.float32).reshape(X.shape),
        lambda _: X.astype(">f4"),
        lambda _: X.astype(">i8"),
        lambda _: X.astype(np.longlong),
        lambda _: X.tolist(),
        lambda _: tuple(X),
        lambda _: memoryview(X),
        lambda _: pd.DataFrame(X),
        lambda _: np.ma.array(X, mask=False),
    ],
)
def test_gives_the_clean_result(make, tmp_path):
    x = make(tmp_path)
    values, indices = argpeak.max(x, axis=0, return_indices=True)
    assert type(values) is np.ndarray
    assert (values.tolist(), indices.tolist()) == ([7, 0, 3], [1, 1, 0])
    assert argpeak.argmin(x) == 1


def test_columns_and_scalars():
    assert argpeak.argmax(pd.Series([1, 5, 2], index=list("abc"))) == 1
    assert argpeak.max(pd.Series([2**62 + 1, 2**62], dtype="Int64")) == 2**62 + 1
    assert argpeak.argmin(pd.Series([1.5, None, 0.5], dtype="Float64"), nan="omit") == 2
    assert argpeak.argmax(array.array("h", [1, 5, 2])) == 1
    assert argpeak.absmax(-4) == 4
    assert argpeak.max(np.float16(2)) == 2


def test_a_broadcast_array_is_not_expanded():
    x = np.broadcast_to(np.array([1, 9, 4], np.int8), (2**40, 3))
    assert argpeak.argmax(x, ties="last") == 3 * 2**40 - 2


def test_the_input_is_not_copied():
    x = np.zeros((1000, 1000)).T[::-1, ::2]
    tracemalloc.start()
    argpeak.argmax(x, axis=(0, 1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 100


@pytest.mark.parametrize("wrap", [lambda x: [x, x], lambda x: [[x]], list])
def test_a_mask_within_a_list_is_never_ignored(wrap):
    with pytest.raises(ValueError, match=r"masked elements.*np.ma.stack"):
        argpeak.max(wrap(np.ma.array([1.0, 99.0], mask=[False, True])))


@pytest.mark.parametrize(
    "x",
    [
        [2**63, 2**63 + 1, 1],
        [[0.5], [2**60 + 1]],
        pd.DataFrame({"a": [2**60, 2**60 + 1], "b": [0.5, 1]}),
    ],
)
def test_mixed_integers_are_not_rounded_to_floats(x):
    with pytest.raises(ValueError, match="round to float64"):
        argpeak.argmax(x)


def test_mixed_and_nullable_columns():
    assert argpeak.argmax([1, 2.5, 2**60, 1e300, np.inf]) == 4
    assert argpeak.argmax(pd.DataFrame({"a": [1, 2], "b": [0.5, 0]}), axis=0).tolist() == [1, 0]
    assert argpeak.max(pd.DataFrame({"a": [1, 2**60 + 1], "b": [3, 4]}, dtype="Int64")) == 2**60 + 1
    with pytest.raises(TypeError, match="categorical"):
        argpeak.argmax(pd.Series(pd.Categorical([1, 2], [2, 1], ordered=True)))


class Foreign:
    """An array of a library that has only the first version of DLPack."""

    def __init__(self, inner):
        self.inner = inner

    def __dlpack__(self, stream=None):
        return self.inner.__dlpack__()

    def __dlpack_device__(self):
        return self.inner.__dlpack_device__()


def test_any_dlpack_array():
    assert argpeak.argmax(Foreign(X.T), axis=1).tolist() == [1, 1, 0]
    out = Foreign(np.zeros(2, np.float32))
    assert argpeak.min(X, axis=1, out=out) is out
    assert out.inner.tolist() == [-9, -1]


@pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="Older NumPy cannot export a copy."
)
def test_an_output_that_exports_a_copy_is_refused():
    class Copying(Foreign):
        def __dlpack__(self, **options):
            return self.inner.__dlpack__(**options | {"copy": True})

    assert argpeak.argmax(Copying(X)) == 3
    with pytest.raises(ValueError, match="a copy of itself"):
        argpeak.min(X, axis=1, out=Copying(np.zeros(2, np.float32)))
