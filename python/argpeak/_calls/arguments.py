"""Turns the arguments of a public function into a request, a dict that is ready to run.

Each array is read into an Operand, which holds its elements (`data`) together with its unit and its
pandas or xarray labels. Other arrays, such as the mask `where`, are then lined up with the main
input x by those labels. An array is "lazy" if it is a Dask array. The "native module" is argpeak's
C++ extension, which checks the remaining options.
"""

import operator
from contextlib import suppress
from typing import Any

import numpy as np

from argpeak._arrays import library_of, read
from argpeak._arrays.columns import has_mask, whole
from argpeak._arrays.names import aligned, check_along, check_times
from argpeak._arrays.operand import Operand
from argpeak._calls.durations import is_duration
from argpeak._calls.masks import where_without_nans
from argpeak._calls.operation import LOG_PROBABILITIES, SAMPLE, Operation, Request, output_name
from argpeak._calls.settings import WHEN_ABSENT, rectangles_of, setting_of
from argpeak._calls.spans import ranges_of
from argpeak._sets import Labels, Offsets, Over, Ranges, Rolling
from argpeak._types import Array

# These options are compared with x's values. If x has a physical unit, they are converted to it.
_LEVELS = ("threshold", "prominence")


def request_of(operation: Operation, arguments: Request) -> tuple[Request, Operand]:
    """Builds the request for an operation from the user's arguments.

    It also returns the Operand of the main input, from which the caller learns that input's unit
    and whether it is lazy or masked.
    """
    request = dict(arguments)
    first, *others = operation.inputs
    x = read(first, arguments[first])
    results = operation.results_of(arguments)
    if request.get("nan", "") is None:
        request["nan"] = x.nan
    if not operation.takes_where or request.get("nan") == "omit":
        x = with_nulls_as_nan(x)
    request[first] = x.data
    # Some arguments, such as temperature, have one entry for each row of logits. They are lined up
    # with `rows`, which has the logits' labels without the vocabulary axis.
    axis = _only_axis(request["axis"], len(x.indexes or ())) if first == "logits" else None
    rows = x.without(axis)
    for name in others if request.get("where") is None else (*others, "where"):
        other = (_read_integers if name == "indices" else read)(name, arguments[name])
        other.refuse_unit(name)
        if other.is_lazy and not (x.is_lazy and name == "where"):
            raise lazy_error(name)
        is_for_rows = operation == LOG_PROBABILITIES and name == "indices"
        partner = _rows_to_match(other, rows, axis) if is_for_rows else x
        request[name] = aligned(name, other, partner)
    for name in WHEN_ABSENT.keys() & request.keys():
        request[name] = setting_of(name, request[name], rows)
    if request.get("within") is not None:
        request["within"] = rectangles_of("within", request["within"])
    # The operations on logits (`needs_weights`) have no `nan` option. If the logits come from a
    # library that skips NaNs, such as pandas, the NaNs are hidden through `where` instead.
    if results.needs_weights and operation.takes_where and x.nan == "omit" and not x.is_lazy:
        request["where"] = where_without_nans(x.data, request["where"])
    if request.get("over") is not None:
        request["over"] = _sets_of(request["over"], x, request.get("axis"))
    if operation == SAMPLE:
        request["uniform"] = _uniform_of(request["uniform"])
        request["is_exported_tensor"] = not x.is_lazy and library_of(x.data).has_generator
    if request.get("out") is not None:
        request["out"] = _outputs_of(request["out"], results.pair is not None)
    if request.get("index_dtype") is not None:
        request["index_dtype"] = numpy_dtype(request["index_dtype"])

    if results.needs_weights:
        x.refuse_unit(first)
    if x.unit is not None and results.value_count:
        if x.unit.attach is None or x.unit.convert is None or request.get("out") is not None:
            x.refuse_unit(first)
        else:
            given = [name for name in _LEVELS if request.get(name) is not None]
            request |= {name: _level(name, request[name], x.unit) for name in given}
    if results.has_gradient and not x.is_lazy:
        library_of(x.data).check_gradient_is_kept(first, x.data, operation.is_in_torch(request))
    return request, x


def with_nulls_as_nan(x: Operand) -> Operand:
    if not (x.has_nulls and x.data.dtype.kind in "fmM"):
        return x
    missing = np.array("nan" if x.data.dtype.kind == "f" else "NaT", x.data.dtype)
    return x._replace(data=x.data.filled(missing), has_nulls=False)


def lazy_error(name: str) -> ValueError:
    return ValueError(
        f"{name} is lazy, and only x of a reduction, a quantile, topk, pooling or find_peaks can "
        f"be, with its where. Pass {name}.compute(), or call this on each block"
    )


def numpy_dtype(dtype: Any) -> np.dtype[Any]:
    is_torch = type(dtype).__module__ == "torch"
    try:
        return np.dtype(str(dtype).removeprefix("torch.") if is_torch else dtype)
    except MemoryError:
        raise
    except Exception:  # NumPy parses a string as Python code, so it may raise anything.
        raise TypeError(f"index_dtype is {dtype!r}, but must be an integer type") from None


def _rows_to_match(indices: Operand, rows: Operand, axis: int | None) -> Operand:
    """Returns the placeholder array with which log_probabilities' `indices` are lined up.

    With one index for each row, that is `rows`. With several, `indices` has one more axis, so an
    axis is inserted into `rows` at `axis`. It takes whatever name `indices` gives to its extra
    axis.
    """
    if axis is None or rows.indexes is None or len(indices.data.shape) <= len(rows.indexes):
        return rows
    own = [dim for dim in indices.dims or () if dim not in (rows.dims or ())]
    return Operand(
        np.expand_dims(rows.data, axis),
        dims=rows.dims and (*rows.dims[:axis], own[-1] if own else None, *rows.dims[axis:]),
        indexes=(*rows.indexes[:axis], None, *rows.indexes[axis:]),
    )


def _uniform_of(uniform: Any) -> Array:
    if uniform is None or isinstance(uniform, int | float):
        return uniform if uniform is None else np.array(uniform, np.float64)
    operand = read("uniform", uniform)
    operand.refuse_unit("uniform")
    if operand.is_lazy:
        raise lazy_error("uniform")
    return with_nulls_as_nan(operand).data


def _level(name: str, level: Any, unit: Any) -> Any:
    try:
        return unit.convert(level)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a quantity in x's unit, {unit.name}: {error}") from None


def _outputs_of(out: Any, is_pair: bool) -> tuple[Array, ...]:
    if is_pair and (not isinstance(out, tuple | list) or len(out) != 2):
        raise ValueError(f"out must be a pair of arrays here, not {type(out).__name__}")
    outs = tuple(out) if is_pair else (out,)
    for i, array in enumerate(outs):
        name = output_name(outs, i)
        if isinstance(array, np.ndarray):
            is_plain = getattr(array, "mask", None) is None
        else:
            is_plain = hasattr(array, "__dlpack__") and read(name, array).data is array
        if not is_plain:
            raise ValueError(
                f"{name} must be an unmasked NumPy array or have __dlpack__, "
                f"not {type(array).__name__}"
            )
        read(name, array).refuse_unit(name)
    return outs


def _sets_of(over: Over, x: Operand, axis: Any) -> Over:
    along = _only_axis(axis, len(x.indexes or ()))
    is_timed = isinstance(over, Rolling) and over.on is not None
    if x.is_lazy and (is_timed or isinstance(over, Ranges)):
        raise ValueError(
            "x is lazy, so over cannot be Ranges or a span of time, whose sets may lie anywhere "
            "among the chunks. Pass x.compute(), or call this on each block"
        )
    if isinstance(over, Rolling) and is_timed:
        times = read("on", over.on)
        if along is not None:
            check_along("on", times, x, along)
            check_times(over.on, x, along)
        cut = _only_axis(axis, len(x.data.shape))
        return ranges_of(over, times, None if cut is None else x.data.shape[cut])
    if isinstance(over, Rolling) and is_duration(over.n):
        raise ValueError(
            f"Rolling's span is {over.n!r}, so it needs on=, with each position's time"
        )
    if isinstance(over, Ranges):
        lists = {"starts": over.starts, "stops": over.stops}
        return Ranges(*(_exported(name, _integers(name, one), x) for name, one in lists.items()))
    if isinstance(over, Offsets):
        return Offsets(_exported("bounds", _integers("bounds", over.bounds), x))
    if not isinstance(over, Labels):
        return over
    try:
        labels = _integers("labels", over.labels)
    except TypeError as error:
        raise TypeError(
            f"labels must be integers; pd.factorize(keys)[0] numbers any other keys. Here {error}"
        ) from None
    if along is not None:
        check_along("labels", labels, x, along)
    return Labels(_exported("labels", labels, x), over.count)


def _read_integers(name: str, integers: Array) -> Operand:
    # NumPy would read an empty list as float64, which would then be refused as not integers.
    if isinstance(integers, list | tuple) and not integers:
        return Operand(np.empty(0, np.int64))
    return read(name, integers)


def _integers(name: str, integers: Array) -> Operand:
    operand = _read_integers(name, integers)
    operand.refuse_unit(name)
    if operand.is_lazy:
        raise lazy_error(name)
    dtype = getattr(operand.data, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind not in "iu":
        raise TypeError(f"{name} has dtype {dtype}, but must hold integers")
    if has_mask(operand.data):
        raise ValueError(
            f"{name} has missing elements. Fill them, as with filled(), fillna() or fill_null(); "
            "a label of -1 is in no set"
        )
    return operand


def _exported(name: str, integers: Operand, x: Operand) -> object:
    """Converts the integer array of an `over` argument to the form in which it will be used.

    For a lazy x that is a NumPy array, because the Dask code slices it for each chunk. Otherwise it
    is the form that the native module reads.
    """
    data = integers.data
    return np.asarray(whole(data)) if x.is_lazy else library_of(data).export(name, data)


def _only_axis(axis: Any, rank: int) -> int | None:
    """Returns the single axis that `axis` names, counted from 0.

    It returns None if `axis` is invalid or names several axes, and leaves any error message to the
    native module.
    """
    with suppress(TypeError, ValueError):
        (one,) = range(rank) if axis is None else np.atleast_1d(axis)
        if -rank <= operator.index(one) < rank:
            return int(one % rank)
    return None
