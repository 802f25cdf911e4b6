"""Process-wide settings of the CPU back end. None of them changes a result."""

import operator

from argpeak import _native
from argpeak._ops.docs import documented


@documented
def get_num_threads() -> int:
    """Returns the most threads that one call uses. In a forked child process, that is 1.

    >>> argpeak.get_num_threads() >= 1
    True
    """
    return _native.get_num_threads()


@documented
def set_num_threads(n: int) -> None:
    """Limits each call to n threads.

    n               The most threads. 0 restores OpenMP's own limit, which OMP_NUM_THREADS sets.

    >>> argpeak.set_num_threads(1)
    >>> argpeak.get_num_threads()
    1
    """
    if not hasattr(n, "__index__") or abs(n) >= 2**31:
        raise ValueError(f"n must be a number of threads, or 0 for the default, not {n!r}")
    _native.set_num_threads(operator.index(n))


@documented
def instruction_sets() -> list[str]:
    """Lists the instruction sets that argpeak can use on this machine, best first.

    The possible names are "avx512", "avx2", "sse4", "neon" and "scalar".

    >>> argpeak.instruction_sets()[-1]
    'scalar'
    """
    return _native.instruction_sets()


@documented
def get_instruction_set() -> str:
    """Returns the name of the instruction set in use.

    It is the best one, unless ARGPEAK_INSTRUCTION_SET or set_instruction_set chose another.

    >>> argpeak.get_instruction_set() in argpeak.instruction_sets()
    True
    """
    return _native.get_instruction_set()


@documented
def set_instruction_set(name: str) -> None:
    """Chooses the instruction set for all later calls. It changes their speed, not their results.

    name            One of instruction_sets(), such as "avx2".

    >>> argpeak.set_instruction_set("scalar")
    >>> argpeak.get_instruction_set()
    'scalar'
    """
    _native.set_instruction_set(str(name))
