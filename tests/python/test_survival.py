"""What must never take the process down. Each runs in a process of its own."""

import os
import subprocess
import sys

import pytest


def output_of(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", f"import numpy as np, argpeak\n{code}"],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_exiting_while_daemon_threads_are_in_calls(device):
    code = f"""
import threading, time
x = np.zeros((1, 8, 256, 256), np.float32)
class Slow:
    def __index__(self):
        time.sleep(0.001)
        return 1
calls = [
    lambda: argpeak.argmax(x),
    lambda: argpeak.argmax(x, Slow()),
    lambda: argpeak.find_peaks(x, 3),
    lambda: argpeak.max_pool(x, 2, device={device!r}),
    lambda: argpeak.max_pool(argpeak.to_device(x, {device!r}), 3),
]
started = threading.Barrier(len(calls) + 1)
def repeat(call):
    call()
    started.wait()
    while True:
        call()
for call in calls:
    threading.Thread(target=repeat, args=[call], daemon=True).start()
started.wait()
time.sleep(0.05)
print("done")
"""
    assert output_of(code, STAND_IN_ALLOWS_LEAKS="1") == "done"


def test_exiting_with_work_enqueued(device):
    code = f"print(argpeak.max(argpeak.to_device(np.zeros(1 << 22, np.int16), {device!r})).shape)"
    assert output_of(code, POCL_KERNEL_CACHE="0") == "()"


@pytest.mark.parametrize("threads_are_running", [False, True])
def test_little_address_space_is_a_memory_error(threads_are_running):
    code = f"""
import resource
x = np.random.default_rng(0).random((2000, 2000), np.float32)
argpeak.set_num_threads(7)
if {threads_are_running}:
    argpeak.max(x)
for megabytes in range(1, 21):
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (megabytes << 20), resource.RLIM_INFINITY))
    try:
        argpeak.find_peaks(x, (1, 1))
    except MemoryError:
        print(argpeak.argmax(x) == x.argmax())
    resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
"""
    assert output_of(code).split() == ["True"] * 20


def test_results_that_are_dropped_do_not_pile_up(device):
    code = f"""
import resource
x = argpeak.to_device(np.ones((1, 4, 1024, 1024), np.float32), {device!r})
argpeak.max_pool(x, 1).to_host()
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
for _ in range(8 if {device!r} == "gl:0" else 24):
    argpeak.max_pool(x, 1)
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) >> 10)
"""
    assert int(output_of(code)) < 100


@pytest.mark.integration
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("argpeak.devices()", ""),
        ("argpeak.max([1], device='gl')", ""),
        ("", "argpeak.devices(); argpeak.max([1], device='gl')"),
    ],
)
def test_mesa_and_triton_load_in_either_order(before, after):
    optimizer = "import torch, triton; torch.optim.SGD([torch.ones(1, requires_grad=True)], 1)"
    assert output_of(f"{before}\n{optimizer}\n{after}\nprint('done')") == "done"


def test_flushing_subnormals_changes_no_peak():
    code = """
import ctypes, ml_dtypes
libm, settings = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
kinds = (np.float64, np.float32, ml_dtypes.bfloat16)
rows = [np.array([0, 1, 0, 3, 0, 2, 0], f"u{np.dtype(kind).itemsize}").view(kind) for kind in kinds]
mixed = [0.0, rows[1][1]]
libm.fegetenv(settings)
settings[7] |= 0x8040
libm.fesetenv(settings)
for x in rows:
    print(argpeak.find_peaks(x, 3, threshold=x[5]).coordinates.ravel())
print(argpeak.argmax(mixed), rows[1][1] + rows[1][1] == 0)
"""
    if os.uname().machine != "x86_64":
        pytest.skip("it sets x86's control register")
    assert output_of(code).splitlines() == ["[3 5]"] * 3 + ["1 True"]


def test_a_setting_that_is_not_text():
    code = """
try:
    argpeak.get_instruction_set()
except ValueError as error:
    print(str(error).split()[0])
"""
    assert output_of(code, ARGPEAK_INSTRUCTION_SET="\udcff") == "ARGPEAK_INSTRUCTION_SET"


CAP = """
import ctypes, resource, time
x = np.zeros(1 << 24)
def cap(megabytes):
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (megabytes << 20), resource.RLIM_INFINITY))
"""


@pytest.mark.parametrize("size", ["512M", " 1 g", "400000"])
def test_threads_with_large_stacks_under_a_memory_cap(size):
    code = f"{CAP}\ncap(600)\nprint(argpeak.argmax(x, ties='last'))"
    assert output_of(code, OMP_NUM_THREADS="8", OMP_STACKSIZE=size) == str(2**24 - 1)


def test_a_memory_cap_after_another_library_has_shrunk_the_team():
    code = f"""{CAP}
argpeak.max(x)
nothing = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
ctypes.CDLL("libgomp.so.1").GOMP_parallel(nothing, None, 2, 0)
time.sleep(1.2)
cap(20)
print(argpeak.argmax(x, ties="last"))
"""
    assert output_of(code, OMP_NUM_THREADS="16", OMP_STACKSIZE="16M") == str(2**24 - 1)


def test_every_operation_fits_a_small_stack():
    code = """
import threading
from argpeak import *
def run():
    for dtype in ("uint8", "float16", "float32", "float64"):
        x = np.random.default_rng(0).integers(0, 99, (2, 8, 200, 200)).astype(dtype)
        for x, layout in ((x, "channels_first"), (x.transpose(0, 2, 3, 1).copy(), "channels_last")):
            for where in (None, x > 50):
                for axis in (1, 2, 3):
                    labels = Labels(np.arange(x.shape[axis]) % 5)
                    bounds = Offsets([0, 3, 8])
                    for over in (None, Blocks(7), bounds, labels, Rolling(9), Running()):
                        max(x, axis, where=where, over=over, return_indices=True)
                        argminmax(x, axis, where=where, over=over)
                    for k in (1, 3, 8):
                        topk(x, k, axis, where=where)
            for window in (3, 7, 31, 199):
                find_peaks(x, window, layout=layout)
                for stride in (1, 2, window):
                    options = {"kernel": window, "stride": stride, "layout": layout}
                    pooled = max_pool(x, return_indices=True, **options)
                    max_unpool(*pooled, (200, 200), **options)
            adaptive_max_pool(x, (3, 5), layout=layout, return_indices=True)
            local_maxima(x, (1, 2, 3), distance=3, k=5)
            local_maxima(x, 2, prominence=3)
    try:
        argmax(np.ones(1000), over=Labels(np.arange(1000), 999))
    except ValueError:
        print("done")
threading.stack_size(64 << 10)
thread = threading.Thread(target=run)
thread.start()
thread.join()
"""
    assert output_of(code, OMP_STACKSIZE="64K") == "done"


@pytest.mark.parametrize(
    "call",
    [
        "argpeak.argmax(times)",
        "argpeak.argmax(numbers, Slow())",
        "argpeak.max_pool(numbers, [Slow()])",
        "argpeak.sample(numbers, temperature=Slow(), uniform=0.5)",
        "argpeak.max(numbers, keepdims=Slow())",
    ],
)
def test_no_interrupt_is_lost(call):
    code = f"""
import signal
times, numbers = np.zeros(3, "M8[s]"), np.zeros((1, 3))[0]
class Slow:
    def __index__(self): return sum(range(200)) * 0 + ("pool" in {call!r})
    def __bool__(self): return bool(self.__index__())
def interrupt(*_):
    global fired
    fired = True
    raise KeyboardInterrupt
signal.signal(signal.SIGALRM, interrupt)
# Python 3.13 lets an interrupt at the end of a while loop escape a try in the same function.
def call_until_fired():
    signal.setitimer(signal.ITIMER_REAL, 0.0005)
    while not fired:
        {call}
{call}
lost = 0
for _ in range(200):
    fired = False
    try:
        call_until_fired()
        lost += 1
    except KeyboardInterrupt:
        pass
print(lost)
"""
    assert output_of(code) == "0"


def test_sets_whose_arrays_are_made_at_each_access():
    code = """
class Fresh:
    labels = property(lambda _: np.arange(5_000_000) % 3)
    bounds = starts = property(lambda _: np.arange(5_000_000))
    stops = property(lambda _: np.arange(5_000_000) + 1)
    def __init__(self): pass
x = np.arange(5_000_000)
for form in argpeak.Labels, argpeak.Offsets, argpeak.Ranges:
    print(argpeak.max(x, over=type("Own", (Fresh, form), {})())[-1])
"""
    assert output_of(code).split() == ["4999997", "4999998", "4999999"]


@pytest.mark.integration
def test_a_tensor_whose_storage_has_shrunk_is_refused():
    code = """
import torch
argpeak.max(torch.ones(2))
for left in 0, 4096:
    base, good = torch.zeros(1 << 24), torch.zeros(1 << 23)
    view, truths = base[1 << 23 :], base.view(torch.bool)[1 << 23 : 1 << 24]
    base.untyped_storage().resize_(left)
    for call in (
        lambda: argpeak.argmax(view),
        lambda: argpeak.argmax(base),
        lambda: argpeak.argmax(good, where=truths),
        lambda: argpeak.max(good, axis=(), out=view),
    ):
        try:
            call()
        except ValueError as error:
            print("storage" in str(error))
"""
    assert output_of(code).split() == ["True"] * 8


@pytest.mark.parametrize(
    "call",
    [
        "argpeak.topk_mask(x, 300, over=labels, out=out)",
        "argpeak.topk_mask(x, len(x) // 2, out=out)",
        "argpeak.most_likely(half, k=2, out=pair)",
    ],
)
def test_a_lack_of_memory_leaves_out_untouched(call):
    code = f"""
import resource
argpeak.set_num_threads(1)
x = np.random.default_rng(0).random(1 << 24, np.float32)
half, labels = x.astype(np.float16), argpeak.Labels(np.arange(len(x)) % 5)
out, pair = np.ones(len(x), bool), (np.ones(2, np.float32), np.ones(2, np.int64))
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (2 << 20), resource.RLIM_INFINITY))
try:
    {call}
except MemoryError:
    print(out.all(), pair[1].tolist())
"""
    assert output_of(code, MALLOC_MMAP_THRESHOLD_="131072") == "True [1, 1]"
