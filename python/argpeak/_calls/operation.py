"""The steps around every native call: arrays in, outputs, results back."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from argpeak import _native
from argpeak._libraries import Library, library_of
from argpeak._mesa import prepared_name
from argpeak._types import Array, Peaks

# A function's arguments by name: its locals(), before it has any others.
Arguments: TypeAlias = dict[str, Any]


def call(
    operation: Callable[[Arguments], Any],
    arguments: Arguments,
    pair: Callable[[Array, Array], Array] | None = None,
    inputs: tuple[str, ...] = ("x",),
    gives_values: bool = True,
) -> Any:
    """Results belong to the first input's library. `pair` is the named tuple for two."""
    out, requested = arguments.get("out"), arguments.get("index_dtype")
    outs = () if out is None else outputs_in(out, pair is not None)
    if arguments.get("device") is None and _are_plain(*map(arguments.get, inputs), *outs):
        if outs or requested is not None:
            arguments = arguments | {"out": outs or None, "index_dtype": numpy_dtype(requested)}
        found = operation(arguments)
        results = outs or (found if pair else (found,))
        return pair(*results) if pair else results[0]

    request = dict(arguments)
    library = library_of(arguments[inputs[0]])
    if gives_values:
        library.check_gradient_is_kept(inputs[0], arguments[inputs[0]])
    operands: list[tuple[Library, Array, object]] = []
    for name in inputs:
        own = library_of(arguments[name]) if operands else library
        request[name] = own.read(name, arguments[name])
        operands.append((own, arguments[name], request[name]))
    if out is not None:
        for name, array in zip(("out[0]", "out[1]") if pair else ("out",), outs, strict=True):
            own = library_of(array)
            operands.append((own, array, own.write(name, array)))
        request["out"] = tuple(operand for *_, operand in operands[len(inputs) :])
    requested = numpy_dtype(requested)
    request["index_dtype"] = library.index_dtype(requested) if out is None else requested

    if arguments.get("device") is not None:
        request["device"] = prepared_name(arguments["device"])

    is_on_gpu = isinstance(request[inputs[0]], tuple)
    allocate = request["allocate"] = library.allocator(arguments[inputs[0]]) if is_on_gpu else None

    found = operation(request)
    for own, array, operand in operands:
        own.let_go(array, operand)
    if out is not None:
        return out if pair is None else pair(*out)
    if allocate is not None:
        return found if pair is None else pair(*found)
    return library.result(found) if pair is None else pair(*map(library.result, found))


def search(operation: Callable[[Arguments], Any], arguments: Arguments) -> Peaks:
    with _native.KeepingSubnormals():  # In the threshold and the prominence.
        found: Peaks = call(operation, arguments, Peaks)
    return found


def _are_plain(*arrays: Any) -> bool:
    """Whether the native module takes them as they are. Converting costs microseconds."""
    for array in arrays:  # noqa: SIM110 (all() takes twice as long)
        if type(array) is not np.ndarray or not array.dtype.isnative:
            return False
    return True


def outputs_in(out: object, is_pair: bool) -> tuple[Array, ...]:
    if not is_pair:
        return (out,)
    if not isinstance(out, tuple | list) or len(out) != 2:
        raise ValueError(f"out must be a pair of arrays here, not {type(out).__name__}")
    return tuple(out)


def numpy_dtype(dtype: Any) -> np.dtype[Any] | None:
    if dtype is None:
        return None
    is_torch = type(dtype).__module__ == "torch"
    try:
        return np.dtype(str(dtype).removeprefix("torch.") if is_torch else dtype)
    except Exception:  # NumPy parses a string as Python code, so it may raise anything.
        raise TypeError(f"index_dtype is {dtype!r}, but must be an integer type") from None
