"""Runs argpeak's operations on a Dask array. The results are Dask arrays too, computed on demand.

A request is a dict of an operation's arguments. This package is imported only when a Dask array is
first passed, so that Dask stays optional.
"""

import dask.array as da
import numpy as np

from argpeak._arrays import library_of
from argpeak._arrays.columns import whole
from argpeak._arrays.library import NUMPY
from argpeak._calls.arguments import lazy_error
from argpeak._calls.operation import FIND_PEAKS, POOL, QUANTILE, REDUCE, TOPK, Operation, Request
from argpeak._chunked.reduction import PiecewiseReduction
from argpeak._chunked.topk import PiecewiseTopK
from argpeak._dask.peaks import find_peaks
from argpeak._dask.pool import pool
from argpeak._dask.quantile import quantile
from argpeak._dask.sets import reduce_sets
from argpeak._dask.tree import in_a_tree
from argpeak._types import Array


def run_lazily(operation: Operation, request: Request) -> tuple[Array, ...]:
    if operation not in _LAZY:
        raise lazy_error(operation.inputs[0])
    if request.get("out") is not None:
        raise ValueError("out must be None for a Dask array, whose results are lazy")
    if (where := request.get("where")) is not None and not isinstance(where, da.Array):
        where = whole(where) if library_of(where) is NUMPY else np.asarray(where)
        request = request | {"where": da.from_array(where, chunks=-1, asarray=False)}
    if request["device"] is not None:
        request = request | {"device": str(request["device"])}
    return tuple(_LAZY[operation](request))


def _reduce(request: Request) -> list[Array]:
    if request["over"] is not None:
        return reduce_sets(request)
    x, job = request["x"], PiecewiseReduction.plan(request)
    results = in_a_tree(job, x, request["where"])
    kept = tuple(0 if axis in job.axes else slice(None) for axis in range(x.ndim))
    return results if request["keepdims"] else [result[kept] for result in results]


def _topk(request: Request) -> list[Array]:
    if request["over"] is not None or not request["sorted"]:
        raise ValueError(
            "x is lazy, so topk takes neither over nor sorted=False: its chunks are merged best "
            "first. Pass x.compute(), or call this on each block"
        )
    return in_a_tree(PiecewiseTopK.plan(request), request["x"], request["where"])


_LAZY = {REDUCE: _reduce, TOPK: _topk, QUANTILE: quantile, POOL: pool, FIND_PEAKS: find_peaks}
