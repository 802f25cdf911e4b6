"""Mesa makes its LLVM visible to the whole process. Triton, which PyTorch imports on demand, would
then bind to that one and crash, so its library is bound before Mesa can be loaded."""

import ctypes
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path


@cache
def bind_triton() -> None:
    with suppress(OSError, ValueError):  # A broken Triton is for its own import to report.
        triton = find_spec("triton")
        for folder in (triton and triton.submodule_search_locations) or []:
            ctypes.CDLL(str(Path(folder, "_C", "libtriton.so")))


def prepared_name(device: object) -> str:
    """The device's name, once it is safe to open."""
    name = str(device)
    if name.startswith(("gl", "opencl")):  # Mesa has drivers for both.
        bind_triton()
    return name
