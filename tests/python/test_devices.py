"""Arrays on devices. The kernels' own conformance suite is in C++."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

import argpeak
from samples import DTYPES, assert_same_bits, awkward, scattered
from test_settings import python

X = np.array([[3, -9, 3], [7, 0, -1]], np.float32)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_a_round_trip_keeps_the_bits(device, dtype):
    rng = np.random.default_rng(0)
    for shape in [(), (0, 2), (3, 4, 5)]:
        x = scattered(rng, awkward(rng, dtype, shape))
        resident = argpeak.to_device(x, device)
        assert (resident.shape, resident.dtype, resident.device) == (shape, dtype, device)
        assert_same_bits(resident.to_host(), x)


def test_results_stay_on_the_device(device):
    x = argpeak.to_device(X, device)
    values, indices = argpeak.max_pool(x, (2, 2), 1, return_indices=True)
    assert isinstance(values, argpeak.DeviceArray)
    assert indices.to_host().tolist() == [[3, 2]]
    if device == "gl:0":
        with pytest.raises(RuntimeError, match="'gl:0' lacks unpooling"):
            argpeak.max_pool_backward(values, indices, X.shape, (2, 2), 1)
    else:
        grad = argpeak.max_pool_backward(values, indices, X.shape, (2, 2), 1)
        assert grad.to_host().tolist() == [[0, 0, 3], [7, 0, 0]]
    out = argpeak.to_device(np.zeros(3, np.uint8), device)
    assert argpeak.argmax(x, axis=0, out=out) is out
    assert argpeak.to_device(out, "cpu").to_host().tolist() == [1, 1, 0]
    for needs_values in (np.asarray, bool, lambda array: array == 1):
        with pytest.raises(TypeError, match="to_host"):
            needs_values(out)


@pytest.mark.parametrize("device", ["opencl:0", "cuda:0"], indirect=True)
def test_topk_gives_the_cpus_bits(device):
    x = awkward(np.random.default_rng(0), np.dtype(np.float16), (3, 5000))
    assert_same_bits(argpeak.topk(x, 40, device=device), argpeak.topk(x, 40))


@pytest.mark.parametrize("ties", ["first", "last"])
@pytest.mark.parametrize("device", ["opencl:0", "cuda:0"], indirect=True)
def test_huge_sets_among_small_ones(device, ties):
    x = np.random.default_rng(0).integers(0, 200, (2, 230_000), np.uint8)
    sizes = [70_000, *range(50), 70_001, 70_002, *range(50)]
    options = {"over": argpeak.Offsets(np.cumsum([3, *sizes])), "ties": ties}
    for function in argpeak.argmax, argpeak.minmax:
        assert_same_bits(function(x, 1, device=device, **options), function(x, 1, **options))


def test_a_host_array_goes_there_and_back(device):
    assert_same_bits(argpeak.minmax(X.T, device=device), argpeak.minmax(X))
    assert type(argpeak.argmax(X, device=device)) is np.int64


@pytest.mark.parametrize(
    ("environment", "message"),
    [
        ({"OCL_ICD_VENDORS": "/nowhere"}, "is not usable: no OpenCL platform is installed"),
        ({"POCL_EXTRA_BUILD_FLAGS": "-Dkey_of=1"}, "could not build the kernels"),
    ],
)
@pytest.mark.parametrize("device", ["opencl:0"], indirect=True)
def test_a_failing_driver_leaves_the_library_usable(device, environment, message):
    code = f"""
import argpeak
try:
    argpeak.max([1, 2], device={device!r})
except RuntimeError as error:
    print(error)
print("then", argpeak.max([1, 2]))
"""
    output = python(code, may_complain=True, **({"OCL_ICD_VENDORS": "pocl.icd"} | environment))
    assert message in output
    assert "then 2" in output


@pytest.mark.parametrize("device", ["gl:0"], indirect=True)
def test_a_reset_of_the_gpu_raises_and_a_new_context_follows(device, tmp_path):
    real = subprocess.check_output(["cc", "-print-file-name=libEGL.so.1"], text=True).strip()
    source = Path(__file__).with_name("resetting_egl.c")
    options = ["-shared", "-fPIC", f'-DREAL_EGL="{real}"', "-o", tmp_path / "libEGL.so.1"]
    subprocess.run(["cc", source, *options], check=True)
    code = """
import os, argpeak
x = argpeak.to_device([1, 2], "gl")
os.putenv("RESET", "")
for _ in range(2):
    try:
        x.to_host()
    except RuntimeError as error:
        print(error)
print("then", argpeak.max([1, 2], device="gl"))
"""
    output = python(code, LD_LIBRARY_PATH=str(tmp_path))
    assert output.count("context was lost") == 2
    assert "then 2" in output


@pytest.mark.parametrize("device", ["opencl:0", "cuda:0", "gl:0"], indirect=True)
def test_a_forked_child_is_refused_at_once(device):
    code = f"""
import os, warnings, argpeak
warnings.filterwarnings("ignore", "This process .* is multi-threaded")
x = argpeak.to_device([1, 2], {device!r})
if os.fork() == 0:
    try:
        argpeak.max(x)
    except RuntimeError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    assert "start processes with spawn" in python(code)


@pytest.mark.parametrize("device", ["opencl:0", "cuda:0", "gl:0"], indirect=True)
def test_exhausted_memory_is_a_memory_error(device):
    with pytest.raises(MemoryError):
        argpeak.max_pool(argpeak.to_device([1], device), 1, padding=2**45)


@pytest.mark.full
@pytest.mark.parametrize("device", ["cuda:0"], indirect=True)
@pytest.mark.parametrize("library", ["torch", "cupy", "jax.numpy"])
def test_cuda_arrays_come_back_in_their_library(device, library):
    module = pytest.importorskip(library)
    x = module.from_dlpack(argpeak.to_device(X, device))
    indices = argpeak.argmax(x * 2, axis=0)
    assert type(indices) is type(x)
    assert indices.__dlpack_device__() == x.__dlpack_device__()
    assert indices.tolist() == [1, 1, 0]


@pytest.mark.full
@pytest.mark.parametrize("device", ["cuda:0"], indirect=True)
def test_pytorchs_current_stream_orders_the_work(device, torch):
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.zeros(1 << 26, device=device)
        for i in range(20):
            x[i] = i
            assert argpeak.argmax(x).item() == i
