"""Turns the signatures in this package into functions that run an operation.

In the source, a public function has only a signature and a docstring. @entry replaces it with a
function of the native module. That function runs calls on NumPy arrays and plain CPU tensors by
itself, and passes every other call to run().
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any, cast

from argpeak import _native
from argpeak._calls.arguments import request_of
from argpeak._calls.operation import REDUCE, Operation, Request
from argpeak._calls.sparse import is_sparse, reduce_sparse
from argpeak._chunked.memory import run_in_memory
from argpeak._ops.docs import Function, documented


def entry(
    operation: Operation, advice: str = "", **fixed: object
) -> Callable[[Function], Function]:
    """Returns a decorator that makes a signature into a public function for this operation.

    `fixed` gives values to options of the operation that the signature does not offer, such as
    order="min" for min_pool. `advice` is added to the TypeError of a call whose arguments do not
    fit the signature.
    """

    def replace(signature: Function) -> Function:
        parameters = inspect.signature(documented(signature)).parameters.values()
        function = _native.function(
            operation.name,
            signature=functools.partial(_refuse, signature, advice),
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


def _refuse(signature: Callable[..., Any], advice: str, /, *args: Any, **kwargs: Any) -> None:
    try:
        signature(*args, **kwargs)
    except TypeError as error:
        raise TypeError(f"{error}{advice and '. '}{advice}") from None


def run(operation: Operation, arguments: Request) -> Any:
    if operation == REDUCE and is_sparse(arguments["x"]):
        return operation.results_of(arguments).packed(reduce_sparse(arguments))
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
