"""Where operations run."""

import re


def devices() -> list[str]:
    """The usable devices. str() of each is a value for `device`."""
    return ["cpu"]


def check_device(device: object) -> None:
    name = str(device)
    if not re.fullmatch(r"(cpu|opencl|cuda|gl)(:\d+)?", name):
        raise ValueError(
            f"device must be 'cpu', 'opencl', 'cuda' or 'gl', with an optional ':N', not {device!r}"
        )
    if name not in ("cpu", "cpu:0"):
        raise RuntimeError(f"device {name!r} is absent: the only device is 'cpu'")
