"""Describes each operation of argpeak's C++ module (the "native module"), and calls it.

An Operation knows the name of its native function, which arguments are arrays, and what it returns.
Its run() takes a request, which is a dict of arguments whose arrays are in memory. It passes those
arrays to the native module, and returns the results as arrays of the input's own library.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from argpeak import _native
from argpeak._arrays import library_of
from argpeak._calls.masks import with_one_mask
from argpeak._calls.mesa import prepared_name
from argpeak._types import (
    Array,
    MinMax,
    Peaks,
    ProbabilitiesAndIndices,
    ValuesAndIndices,
    ValuesAndRanks,
)

# The arguments of one call, by name. The entry `out` is None or a tuple, even for a single output.
Request: TypeAlias = dict[str, Any]


class Results(NamedTuple):
    """Describes what a call returns: one or two arrays, and what they hold."""

    # The named tuple class that holds a pair of results, or None if there is only one result.
    pair: Callable[[Array, Array], Any] | None
    # How many results hold values of x, as opposed to indices or probabilities. Those results come
    # first. For example, it is 1 for (values, indices) and 2 for (min, max).
    value_count: int
    # True if the results are computed from exp(x), as in a softmax. x must then have no physical
    # unit.
    needs_weights: bool = False
    # True if the first result holds probabilities or their logarithms. A PyTorch user would expect
    # those to have a gradient, just as values of x do.
    has_probabilities: bool = False

    @property
    def has_gradient(self) -> bool:
        return self.value_count > 0 or self.has_probabilities

    def packed(self, results: Any) -> Any:
        return results[0] if self.pair is None else self.pair(*results)

    def with_values(self, results: Any, change: Callable[[Array], Array]) -> tuple[Array, ...]:
        return (*map(change, results[: self.value_count]), *results[self.value_count :])


RESULTS = {
    "values": Results(None, 1),
    "indices": Results(None, 0),
    "values_and_indices": Results(ValuesAndIndices, 1),
    "both_values": Results(MinMax, 2),
    "both_indices": Results(MinMax, 0),
    "mask": Results(None, 0),
    "peaks": Results(Peaks, 1),
    "probabilities_and_indices": Results(ProbabilitiesAndIndices, 0, True, has_probabilities=True),
    "log_probabilities": Results(None, 0, True, has_probabilities=True),
    "values_and_ranks": Results(ValuesAndRanks, 0, True, has_probabilities=True),
    "draws": Results(None, 0, needs_weights=True),
}


class Operation(NamedTuple):
    # The name of the operation's function in the native module, which defines the options it takes.
    name: str
    # The key in RESULTS of what it returns by default. Options such as return_indices override it.
    returns: str
    # The names of the array arguments. Results get the library and the device of the first one.
    inputs: tuple[str, ...] = ("x",)
    # True if the operation takes the mask `where`. It then accepts masked arrays too, and also
    # dates and durations unless it works on logits.
    takes_where: bool = False

    def returns_of(self, request: Request) -> str:
        if request.get("return_indices"):
            return "values_and_indices"
        if request.get("return_probabilities"):
            return "probabilities_and_indices"
        if request.get("return_ranks"):
            return "values_and_ranks"
        return str(request.get("returns", self.returns))

    def results_of(self, request: Request) -> Results:
        return RESULTS[self.returns_of(request)]

    def is_in_torch(self, request: Request) -> bool:
        """Tells whether argpeak.torch has a differentiable version of this call, which an error
        message can then recommend.
        """
        if request.get("where") is not None or request.get("over") is not None:
            return False
        if self in (REDUCE, TOPK):
            return request["order"] in ("max", "min") and self.returns_of(request) != "both_values"
        return self in (POOL, UNPOOL) and request.get("order") != "min"

    def run(self, request: Request) -> tuple[Array, ...]:
        """Runs the operation, and returns a tuple of its results.

        A mask on the input is merged into `where`, and the results are plain arrays without a mask.
        Dates and durations are passed to the native module as int64, and converted back.
        """
        if not self.takes_where:
            return self._call(request)
        name, out, results = self.inputs[0], request.get("out"), self.results_of(request)
        request = request | with_one_mask(request[name], request.get("where"), name)
        x = request[name]
        if results.needs_weights or not isinstance(x, np.ndarray) or x.dtype.kind not in "mM":
            return self._call(request)
        request |= {"x": x.view(np.int64), "is_time": True}
        if out is None:
            return results.with_values(self._call(request), lambda one: one.view(x.dtype))
        self._call(request | {"out": results.with_values(out, lambda one: _as_integers(one, x))})
        return tuple(out)

    def _call(self, request: Request) -> tuple[Array, ...]:
        own, out = dict(request), request.get("out")
        x = request[self.inputs[0]]
        library, lent = library_of(x), []
        for name in (*self.inputs, "where", "uniform"):
            if (array := request.get(name)) is not None:
                own[name] = library_of(array).export(name, array)
                lent.append((array, own[name]))
        if out is not None:
            own["out"] = tuple(
                library_of(array).export_output(output_name(out, i), array)
                for i, array in enumerate(out)
            )
            lent += zip(out, own["out"], strict=True)
        elif self.returns != "mask" and (
            (index_dtype := library.index_dtype(request.get("index_dtype"))) is not None
        ):
            own["index_dtype"] = index_dtype
        if request.get("device") is not None:
            own["device"] = prepared_name(request["device"])
        is_on_gpu = isinstance(own[self.inputs[0]], tuple)
        allocate = own["allocate"] = library.allocator(x) if is_on_gpu else None

        found = getattr(_native, self.name)(own)
        for array, exported in lent:
            library_of(array).let_go(array, exported)
        if out is not None:
            return tuple(out)
        return tuple(found if allocate is not None else map(library.result, found))


def output_name(out: tuple[Array, ...], i: int) -> str:
    return "out" if len(out) == 1 else f"out[{i}]"


def _as_integers(out: Array, x: Array) -> Array:
    if not isinstance(out, np.ndarray) or out.dtype != x.dtype:
        raise TypeError(
            f"out has dtype {getattr(out, 'dtype', None)}, but must have x's, {x.dtype}"
        )
    return out.view(np.int64)


REDUCE = Operation("reduce", "values", takes_where=True)
TOPK = Operation("topk", "values_and_indices", takes_where=True)
KTH = Operation("kth", "values", takes_where=True)
TOPK_MASK = Operation("topk_mask", "mask", takes_where=True)
QUANTILE = Operation("quantile", "values", takes_where=True)
LOG_PROBABILITIES = Operation(
    "log_probabilities", "log_probabilities", ("logits", "indices"), takes_where=True
)
MOST_LIKELY = Operation("most_likely", "probabilities_and_indices", ("logits",), takes_where=True)
SAMPLE = Operation("sample", "draws", ("logits",), takes_where=True)
ARGMAX_RESIZED = Operation("argmax_resized", "indices")
THRESHOLD_RESIZED = Operation("threshold_resized", "mask")
POOL = Operation("pool", "values")
UNPOOL = Operation("unpool", "values", ("values", "indices"))
POOL_BACKWARD = Operation("pool_backward", "values", ("grad", "indices"))
FIND_PEAKS = Operation("find_peaks", "peaks")
LOCAL_EXTREMA = Operation("local_extrema", "peaks")
