"""The C API of an installed library: from C, and from Python through ctypes alone."""

import ctypes
import threading
from ctypes import POINTER, byref, c_int32, c_int64, c_size_t, c_void_p

import numpy as np
import pytest

import argpeak
from installed import Installed
from manual import ROOT, examples
from samples import assert_same_bits, awkward

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return Installed(tmp_path_factory.mktemp("c"))


@pytest.mark.parametrize("name", ["host.c", "logits.c"])
def test_a_c_program_on_the_host(installed, name):
    source = ROOT / "tests/c" / name
    installed.run("cc", *STRICT, "-fsanitize=address,undefined", source, *installed.flags)
    installed.run("./a.out")


@pytest.mark.parametrize("device", ["opencl:0"], indirect=True)
def test_a_c_program_on_opencl(installed, device):
    installed.run("cc", *STRICT, ROOT / "tests/c/opencl.c", *installed.flags, "-lOpenCL")
    installed.run("./a.out")


def test_a_c_program_in_the_manual(installed):
    ((_, code),) = examples("c")
    (installed.folder / "main.c").write_text(code)
    installed.run("cc", *STRICT, "main.c", *installed.flags)
    assert ("c.md", installed.run("./a.out")) in examples("text")


@pytest.mark.full
def test_the_java_example(installed):
    java, example = ROOT / "build/jdk/bin/java", ROOT / "examples/java"
    if not java.exists():
        pytest.skip("the JDK comes through micromamba, which is not installed")
    source = example / "best_of_rows.c"
    installed.run("cc", *STRICT, "-shared", "-fPIC", "-o", "best.so", source, *installed.flags)
    command = [java, "--enable-native-access=ALL-UNNAMED", example / "BestOfRows.java", "./best.so"]
    assert installed.run(*command) == "[1, 0]\n"


class TopKOptions(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("queue", c_void_p),
        ("axis", c_int64),
        ("where", c_void_p),
        *((name, c_int32) for name in ("order", "nan", "ties", "unsorted")),
    ]


@pytest.fixture(scope="module")
def library(installed):
    whole = ["-Wl,--whole-archive", "lib/libargpeak.a", "-Wl,--no-whole-archive"]
    installed.run("cc", "-shared", "-o", "shared.so", *whole, *installed.flags)
    loaded = ctypes.CDLL(str(installed.folder / "shared.so"))
    loaded.argpeak_last_error.restype = ctypes.c_char_p
    loaded.argpeak_topk.argtypes = [c_void_p, c_int64, POINTER(TopKOptions), c_void_p, c_void_p]
    return loaded


def topk(library, x, k, options, *out):
    """On the tensors that NumPy itself exports."""
    opened = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    capsules = [array.__dlpack__() for array in (x, *out)]
    first, *others = (opened(capsule, b"dltensor") for capsule in capsules)
    return library.argpeak_topk(first, k, options, *others)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float32"])
def test_through_a_foreign_function_interface(library, dtype):
    x = awkward(np.random.default_rng(0), np.dtype(dtype), (40, 30)).T[::-1]
    options = TopKOptions()
    assert library.argpeak_topk_options_init(byref(options), c_size_t(ctypes.sizeof(options))) == 0
    options.axis, options.order, options.nan, options.ties = 0, 1, 1, 1
    out = np.empty((5, 40), dtype), np.empty((5, 40), np.int16)
    assert topk(library, x, 5, options, *out) == 0
    expected = argpeak.topk(x, 5, 0, order="min", nan="omit", ties="last", index_dtype=np.int16)
    for actual, wanted in zip(out, expected, strict=True):
        assert_same_bits(actual, wanted)


def test_each_thread_has_its_own_foreign_message(library):
    assert library.argpeak_set_num_threads(-1) == 2
    other = threading.Thread(target=library.argpeak_set_num_threads, args=[-2])
    other.start()
    other.join()
    assert library.argpeak_last_error().startswith(b"n is -1")
