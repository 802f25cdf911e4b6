"""What the reductions and topk share: `where`, masked arrays and times."""

from collections.abc import Callable
from typing import Any

import numpy as np

from argpeak._call import Arguments, call, outputs_in
from argpeak._columns import PIECE_BYTES, Column, whole
from argpeak._convert import as_array, as_ndarray, has_mask
from argpeak._libraries import goes_through_numpy
from argpeak._native import Returns
from argpeak._types import Array, MinMax, ValuesAndIndices

# The named tuple for two results, and how many of the first results are values.
FORMS = {
    Returns.values: (None, 1),
    Returns.indices: (None, 0),
    Returns.values_and_indices: (ValuesAndIndices, 1),
    Returns.both_values: (MinMax, 2),
    Returns.both_indices: (MinMax, 0),
}


def read_contestants(request: Arguments) -> None:
    """Replaces x and where by what as_array() gives, unless another library keeps them."""
    for name in ("x", "where") if request["where"] is not None else ("x",):
        array = request[name]
        is_plain = type(array) is np.ndarray and array.dtype.isnative
        if not is_plain and goes_through_numpy(array):
            request[name] = as_array(name, array)


def is_too_long_to_expand(request: Arguments) -> bool:
    """Whether compete() would copy more than a piece of x, or of a mask."""
    x, where = request["x"], request["where"]
    is_column = isinstance(x, Column) or isinstance(where, Column)
    if not is_column and (where is None or not (has_mask(x) or has_mask(where))):
        return False
    if request["out"] is not None or not goes_through_numpy(x) or not goes_through_numpy(where):
        return False
    return bool(x.size * x.dtype.itemsize > PIECE_BYTES)


def compete(operation: Callable[[Arguments], Any], request: Arguments) -> Any:
    """One native call, after read_contestants(). Its results are never masked arrays."""
    x = request["x"]
    if request["where"] is not None or isinstance(x, Column) or has_mask(x):
        request = request | with_one_mask(x, request["where"])
        x = request["x"]
    pair, value_count = FORMS[request["returns"]]
    inputs = ("x",) if request["where"] is None else ("x", "where")
    if type(x) is not np.ndarray or x.dtype.kind not in "mM":
        return call(operation, request, pair, inputs, value_count > 0)

    own = request | {"x": x.view(np.int64), "is_time": True}
    if (out := request["out"]) is not None:
        outs = list(outputs_in(out, pair is not None))
        outs[:value_count] = [_as_integers(one, x.dtype) for one in outs[:value_count]]
        call(operation, own | {"out": outs if pair else outs[0]}, pair, inputs)
        return pair(*out) if pair else out
    return with_values(request, call(operation, own, pair, inputs), lambda one: one.view(x.dtype))


def _as_integers(out: Array, dtype: np.dtype[Any]) -> Array:
    if not isinstance(out, np.ndarray) or out.dtype != dtype:
        raise TypeError(f"out has dtype {getattr(out, 'dtype', None)}, but must have x's, {dtype}")
    return out.view(np.int64)


def with_one_mask(x: Array, where: Array) -> Arguments:
    """A missing element of `where` is false, as in pandas' and Polars' filters."""
    x, where = whole(x), whole(where)
    if has_mask(where):
        where = where.filled(False)
    if not has_mask(x):
        return {"x": x, "where": where}
    hidden = np.ma.getmaskarray(x)
    if where is not None:
        where = as_ndarray("where", where)
        check_where(where, x.shape)
        hidden = hidden >= where
    return {"x": np.asarray(x), "where": hidden, "where_hides": True}


def check_where(where: Array, shape: tuple[int, ...]) -> None:
    """For a mask that is cut or combined before the native module sees it."""
    if where.dtype != bool:
        raise TypeError(f"where has dtype {where.dtype}, but must be bool")
    pairs = zip(where.shape[::-1], shape[::-1], strict=False)
    if where.ndim > len(shape) or any(own not in (1, length) for own, length in pairs):
        raise ValueError(f"where has shape {where.shape}, which does not broadcast to x's, {shape}")


def part_of(where: Array, tile: tuple[slice, ...]) -> Array:
    """The part of a mask that broadcasts to this tile of x."""
    if where is None:
        return None
    cuts = zip(where.shape, tile[len(tile) - where.ndim :], strict=True)
    return where[(*(slice(None) if length == 1 else cut for length, cut in cuts), ...)]


def with_values(request: Arguments, results: Any, change: Callable[[Array], Array]) -> Any:
    """The results, with a change to each that holds values."""
    pair, value_count = FORMS[request["returns"]]
    if pair is None:
        return change(results) if value_count else results
    return pair(*map(change, results[:value_count]), *results[value_count:])


def with_masked_values(run: Callable[[Arguments], Any], request: Arguments) -> Any:
    """run(request), whose values are masked where nothing competed if x has a mask."""
    results = run(request)
    if not has_mask(request["x"]) or request["out"] is not None or not FORMS[request["returns"]][1]:
        return results
    values = results[0] if FORMS[request["returns"]][0] else results
    if request["returns"] == Returns.values_and_indices:
        is_empty = np.asarray(~results.indices == 0)
    elif _may_stand_for_nothing(values):
        is_empty = np.asarray(run(request | {"returns": Returns.indices, "index_dtype": None}) < 0)
    else:
        is_empty = np.zeros(values.shape, bool)
    # NumPy has no fill of its own for ml_dtypes' floats.
    fill = values.dtype.type(np.nan) if values.dtype.isbuiltin == 2 else None
    return with_values(
        request, results, lambda one: np.ma.MaskedArray(one, is_empty.copy(), fill_value=fill)[()]
    )


def _may_stand_for_nothing(values: Array) -> bool:
    if values.dtype.kind not in "iu":
        return bool(values.dtype == bool or (values != values).any())
    limits = np.iinfo(values.dtype)
    return bool(values.size and (values.min() == limits.min or values.max() == limits.max))
