"""Prevents a crash that occurs when Mesa's GPU drivers are loaded before Triton.

Mesa, which provides OpenGL and OpenCL drivers, makes the symbols of its copy of LLVM visible to the
whole process. Triton, which PyTorch imports on demand, would then be linked to that LLVM instead of
its own, and crash. So Triton's shared library is loaded before any device that may load Mesa.
"""

import ctypes
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path


@cache
def bind_triton() -> None:
    # If Triton is broken, ignore that here. Whoever imports it will get the error.
    with suppress(OSError, ValueError):
        triton = find_spec("triton")
        for folder in (triton and triton.submodule_search_locations) or []:
            ctypes.CDLL(str(Path(folder, "_C", "libtriton.so")))


def prepared_name(device: object) -> str:
    """Returns the device's name as a string.

    If opening that device may load Mesa, it loads Triton first.
    """
    name = str(device)
    if name.startswith(("gl", "opencl")):  # Mesa has drivers for both.
        bind_triton()
    return name
