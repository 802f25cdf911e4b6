"""The one way into every operation.

A public function is only a signature and a docstring. The native module takes its calls, and runs
those on NumPy arrays and plain CPU tensors itself. The others come to run().
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any, cast

from argpeak import _native
from argpeak._calls.arguments import request_of
from argpeak._calls.operation import Operation, Request
from argpeak._chunked.memory import run_in_memory
from argpeak._ops.docs import Function, documented


def entry(operation: Operation, **fixed: object) -> Callable[[Function], Function]:
    """`fixed` are the operation's options that the signature does not offer."""

    def replace(signature: Function) -> Function:
        parameters = inspect.signature(documented(signature)).parameters.values()
        function = _native.function(
            operation.name,
            signature=signature,
            names=[one.name for one in parameters],
            positional_count=sum(one.kind != one.KEYWORD_ONLY for one in parameters),
            defaults={one.name: one.default for one in parameters if one.default is not one.empty},
            fixed=fixed,
            general=functools.partial(run, operation),
        )
        functools.update_wrapper(function, signature)
        function.__module__ = "argpeak"
        return cast(Function, function)

    return replace


def run(operation: Operation, arguments: Request) -> Any:
    request, x = request_of(operation, arguments)
    if x.is_lazy:
        from argpeak._dask import run_lazily

        found = run_lazily(operation, request)
    else:
        found = run_in_memory(operation, request, x)
    results = operation.results_of(request)
    if x.unit is not None and x.unit.attach is not None:
        found = results.with_values(found, x.unit.attach)
    return results.packed(found)
