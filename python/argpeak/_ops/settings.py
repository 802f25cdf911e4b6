"""Process-wide settings of the CPU back end. None of them changes a result."""

import operator

from argpeak import _native
from argpeak._ops.docs import documented


@documented
def get_num_threads() -> int:
    """The most threads that one call uses. It is 1 in a forked child.

    >>> argpeak.get_num_threads() >= 1
    True
    """
    return _native.get_num_threads()


@documented
def set_num_threads(n: int) -> None:
    """Limit each call to n threads. 0 restores OpenMP's limit, such as OMP_NUM_THREADS.

    n               The most threads, or 0.

    >>> argpeak.set_num_threads(1)
    >>> argpeak.get_num_threads()
    1
    """
    if not hasattr(n, "__index__") or abs(n) >= 2**31:
        raise ValueError(f"n must be a number of threads, or 0 for the default, not {n!r}")
    _native.set_num_threads(operator.index(n))


@documented
def instruction_sets() -> list[str]:
    """Those of "avx512", "avx2", "sse4", "neon" and "scalar" that run here, best first.

    >>> argpeak.instruction_sets()[-1]
    'scalar'
    """
    return _native.instruction_sets()


@documented
def get_instruction_set() -> str:
    """The one in use: the best, unless ARGPEAK_INSTRUCTION_SET or a call chose another.

    >>> argpeak.get_instruction_set() in argpeak.instruction_sets()
    True
    """
    return _native.get_instruction_set()


@documented
def set_instruction_set(name: str) -> None:
    """Use one of instruction_sets() from now on.

    name            Such as "avx2".

    >>> argpeak.set_instruction_set("scalar")
    >>> argpeak.get_instruction_set()
    'scalar'
    """
    _native.set_instruction_set(str(name))
