"""How much memory a call takes at its peak, on Linux."""

import ctypes
import re
from pathlib import Path

from workloads import Form


def _resident_bytes(field: str) -> int:
    (kibibytes,) = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return 1024 * int(kibibytes)


def peak_bytes(form: Form) -> int:
    """Beyond what the process held before, with the results."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = _resident_bytes("VmRSS")
    form()
    return max(_resident_bytes("VmHWM") - before, 0)
