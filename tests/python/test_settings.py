"""Instruction sets, threads, the GIL, forks and memory caps."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import argpeak


def python(code, may_complain=False, **environment):
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert may_complain or not done.stderr
    return done.stdout.decode().strip()


def test_instruction_sets():
    for name in argpeak.instruction_sets():
        argpeak.set_instruction_set(name)
        assert argpeak.get_instruction_set() == name
    with pytest.raises(ValueError, match="'mmx', but this machine runs"):
        argpeak.set_instruction_set("mmx")


def test_the_environment_sets_the_defaults():
    slowest = argpeak.instruction_sets()[-1]
    code = "import argpeak; print(argpeak.get_instruction_set(), argpeak.get_num_threads())"
    assert python(code, ARGPEAK_INSTRUCTION_SET=slowest, OMP_NUM_THREADS="3") == f"{slowest} 3"


def test_thread_count():
    argpeak.set_num_threads(np.int64(5))
    assert argpeak.get_num_threads() == 5
    for bad in (-1, 1.5, 2**40):
        with pytest.raises(ValueError, match=str(bad)):
            argpeak.set_num_threads(bad)


def test_concurrent_callers():
    x = np.random.default_rng(0).random((64, 100_000), np.float32)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(argpeak.argmax, x)) == x.argmax(axis=1).tolist()


@pytest.mark.parametrize(("function", "length"), [("max", 1 << 22), ("argmax", 60_000)])
def test_the_gil_is_released(function, length):
    x = np.zeros(length)
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now the other thread runs only if this one gives way.
    try:
        other.start()
        go.set()
        for _ in range(100_000):
            getattr(argpeak, function)(x)
            if ran.is_set():
                break
        assert ran.is_set()
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_a_forked_child_does_not_hang():
    code = """
import multiprocessing, warnings, numpy, argpeak
warnings.simplefilter("ignore")
argpeak.set_num_threads(2)
x = numpy.arange(1_000_000)
argpeak.argmax(x)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply(argpeak.argmax, [x]))
"""
    assert python(code) == "999999"


def test_importing_needs_only_numpy():
    heavy = "{'torch', 'jax', 'pandas', 'ml_dtypes', 'dask'}"
    code = f"import sys, argpeak; argpeak.max([1]); print({heavy} & set(sys.modules))"
    assert python(code) == "set()"


def test_a_result_beyond_a_memory_cap_is_a_clean_error():
    code = """
import resource, numpy as np, argpeak
argpeak.set_num_threads(2)
argpeak.max(np.zeros(1 << 20))
resource.setrlimit(resource.RLIMIT_DATA, (1 << 29, 1 << 29))
x = np.broadcast_to(np.float32(1), (1 << 14, 1 << 14))
row = np.broadcast_to(np.int8(1), (2, 1 << 25))
for call in (
    lambda: argpeak.argmax(x, axis=()),
    lambda: argpeak.max_pool(x, (1, 1)),
    lambda: argpeak.max_unpool(x[:1, :1], [[0]], x.shape, x.shape),
    lambda: argpeak.topk(x, 1 << 14),
    lambda: argpeak.topk(row, 1 << 25, index_dtype="int32"),  # Its working memory is too large.
    lambda: argpeak.find_peaks(x, (1, 1)),
):
    try:
        call()
    except MemoryError:
        print(argpeak.argmax([1, 3, 2]), end="")
"""
    assert python(code, OPENBLAS_NUM_THREADS="1") == "111111"


@pytest.mark.integration
@pytest.mark.parametrize("modules", ["torch, argpeak", "argpeak, torch"])
def test_one_openmp_is_shared_with_pytorch(modules):
    code = f"""
import {modules}
x = torch.rand(4_000_000)
assert argpeak.argmax(x) == x.argmax()
print(len({{line.split()[-1] for line in open("/proc/self/maps") if "libgomp" in line}}))
"""
    assert python(code) == "1"


def test_few_tasks_end_none_of_openmps_threads():
    code = """
import ctypes, os, time, numpy as np, argpeak
def run_on_openmp():
    nothing = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
    ctypes.CDLL("libgomp.so.1").GOMP_parallel(nothing, None, 0, 0)
    return set(os.listdir("/proc/self/task"))
before = run_on_openmp()
argpeak.topk(np.zeros((4, 1 << 20)), 1 << 18)
time.sleep(0.2)
print(before == run_on_openmp())
"""
    if argpeak._native.thread_pool != "OpenMP":
        pytest.skip("this build has no OpenMP")
    assert python(code, OMP_NUM_THREADS="16", OPENBLAS_NUM_THREADS="1") == "True"
