"""Plans the work of the `argpeak` command on .npy files, which may be larger than memory.

Each *_job() function takes the command's options and the memory-mapped input x, and returns a
FileJob. The caller creates outputs of the shapes that the job lists, and the job then fills them,
mostly one tile (a rectangular part of x) at a time. A "line" is the elements along one axis, such
as a row. A request is a dict of an operation's arguments.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from argpeak._arrays import elements_of
from argpeak._calls.arguments import request_of
from argpeak._calls.masks import part_of
from argpeak._calls.operation import ARGMAX_RESIZED, QUANTILE, REDUCE, TOPK, Operation, Request
from argpeak._chunked import tiles
from argpeak._chunked.pieces import arrays_of, stand_in
from argpeak._chunked.quantile import PiecewiseQuantile
from argpeak._chunked.reduction import PiecewiseReduction
from argpeak._chunked.topk import PiecewiseTopK
from argpeak._cli import npy
from argpeak._sets import Blocks, Labels, Rolling
from argpeak._types import Array

TILE_BYTES = 64 << 20

Report: TypeAlias = Callable[[float], None]


class FileJob(NamedTuple):
    # The shape and the type of each result.
    results: Sequence[tuple[Sequence[int], np.dtype[Any]]]
    # fill(outputs, report) computes the results into `outputs`. As it goes, it calls `report` with
    # the fraction of the work that is done.
    fill: Callable[[Sequence[Array], Report], None]


def _request(operation: Operation, options: Request, x: Array) -> Request:
    """Builds an operation's request from the command's options.

    The options are read with a placeholder for x. The memory-mapped x and `where` are added
    afterwards, because reading a file of the other byte order would copy all of it into memory.
    """
    own = dict(options)
    where = own.pop("where")
    forms: dict[str, Callable[[Any], object]] = {
        "blocks": Blocks,
        "rolling": Rolling,
        "labels": lambda path: Labels(npy.load(path)),
    }
    for flag, form in forms.items():
        if (given := own.pop(flag, None)) is not None:
            own["over"] = form(given)
    request, _ = request_of(operation, own | {"x": np.zeros(())})
    return request | {"x": x, "where": where and npy.load(where)}


def reduction_job(options: Request, x: Array) -> FileJob:
    request = _request(REDUCE, options, x)
    if "over" in request:
        return _along_lines(REDUCE, request | {"axis": _axis_of_sets(request)})
    job = PiecewiseReduction.plan(request)

    def fill(outputs: Sequence[Array], report: Report) -> None:
        out = [array.reshape(job.result_shape(True)) for array in outputs]
        tiles.reduce(x, request["where"], job, out, TILE_BYTES, report)

    return FileJob(
        [(job.result_shape(request["keepdims"]), one) for one in job.result_dtypes], fill
    )


def _axis_of_sets(request: Request) -> int:
    axes = request["axis"] or range(request["x"].ndim)
    if len(axes) != 1:
        raise ValueError("--blocks, --rolling and --labels cut one axis; --axis must name one")
    return int(axes[0])


def quantile_job(options: Request, x: Array) -> FileJob:
    request = _request(QUANTILE, options, x)
    if "over" in request:
        request["axis"] = _axis_of_sets(request)
    job = PiecewiseQuantile.plan(request)
    lengths = [job.result_length if axis in job.axes else n for axis, n in enumerate(x.shape)]

    def fill(outputs: Sequence[Array], report: Report) -> None:
        out: list[Array] = [np.asarray(one).reshape([*job.q_shape, *lengths]) for one in outputs]
        parts = list(tiles.whole_sets(x, job.axes, TILE_BYTES)) if out[0].size else []
        for done, tile in enumerate(parts, 1):
            arrays = arrays_of(x[(*tile, ...)], part_of(request["where"], tile))
            regions = tuple(array[(..., *tile)] for array in out)
            QUANTILE.run(request | arrays | {"keepdims": True, "out": regions})
            report(done / len(parts))

    shape = [*job.q_shape, *(n for axis, n in enumerate(lengths) if axis not in job.dropped_axes)]
    return FileJob([(shape, dtype) for dtype in job.result_dtypes], fill)


def topk_job(options: Request, x: Array) -> FileJob:
    return _along_lines(TOPK, _request(TOPK, options, x))


def _along_lines(operation: Operation, request: Request) -> FileJob:
    x = request["x"]
    if not -x.ndim <= request["axis"] < x.ndim:
        raise np.exceptions.AxisError(request["axis"], x.ndim)
    axis = request["axis"] % x.ndim
    # Run on a stand-in for x that has an extra axis of length 0. That checks the options and gives
    # the results' shapes and types, but has no element to compute.
    empties = operation.run(stand_in(request, [*x.shape, 0]) | {"axis": axis})

    def fill(outputs: Sequence[Array], report: Report) -> None:
        lines = list(tiles.whole_sets(x, [axis], TILE_BYTES)) if outputs[0].size else []
        for done, tile in enumerate(lines, 1):
            out = tuple(np.asarray(array)[tile] for array in outputs)
            own = request | {"x": x[tile], "where": part_of(request["where"], tile), "axis": axis}
            _fill_lines(operation, own, out)
            report(done / len(lines))

    return FileJob([(empty.shape[:-1], empty.dtype) for empty in empties], fill)


def _fill_lines(operation: Operation, request: Request, out: tuple[Array, ...]) -> None:
    """Computes the results for one tile of whole lines into `out`.

    Data of the other byte order has to be copied to be swapped. If the tile is large, topk and
    --blocks process it in smaller pieces, to keep that copy small. All other cases take one call.
    """
    x, where, axis, over = request["x"], request["where"], request["axis"], request.get("over")
    is_long = not x.dtype.isnative and x.nbytes > TILE_BYTES
    if is_long and operation == TOPK:
        for array, found in zip(
            out, tiles.topk(x, where, PiecewiseTopK.plan(request)), strict=True
        ):
            array[...] = found
    elif is_long and isinstance(over, Blocks):
        n, value_count = int(over.n), operation.results_of(request).value_count
        blocks = max(x.shape[axis] * TILE_BYTES // x.nbytes // n, 1)
        for first in range(0, out[0].shape[axis], blocks):
            tile, region = ([slice(None)] * x.ndim for _ in range(2))
            tile[axis], region[axis] = (
                slice(first * n, (first + blocks) * n),
                slice(first, first + blocks),
            )
            arrays = arrays_of(x[tuple(tile)], part_of(where, tuple(tile)))
            found = operation.run(request | arrays | {"index_dtype": None})
            for which, (array, own) in enumerate(zip(out, found, strict=True)):
                array[tuple(region)] = (
                    own if which < value_count else np.where(own < 0, -1, own + first * n)
                )
    else:
        operation.run(request | arrays_of(x, where) | {"out": out})


def resize_job(options: Request, x: Array) -> FileJob:
    request, _ = request_of(ARGMAX_RESIZED, options | {"x": np.zeros(())})
    size, spatial = request["size"], -len(request["size"])
    # Run on an empty batch, made by adding a leading axis of length 0, to check the options without
    # computing anything. If x lacks a channel axis, the new axis would be mistaken for it. So in
    # that case, or if a channel or spatial axis is empty, x's own shape is checked instead.
    shape = [0, *x.shape] if x.ndim > len(size) and all(x.shape[spatial - 1 :]) else x.shape
    empties = ARGMAX_RESIZED.run(stand_in(request | {"x": x}, shape))
    axis = spatial - (request["layout"] == "channels_last")
    length, output_bytes = x.shape[axis], math.prod(size) * sum(one.itemsize for one in empties)
    item_bytes = max(math.prod(x.shape[spatial - 1 :]) * x.itemsize, output_bytes)
    items, rows = max(TILE_BYTES // item_bytes, 1), max(size[0] * TILE_BYTES // item_bytes, 1)

    def fill(outputs: Sequence[Array], report: Report) -> None:
        *outer, inner = x[None].shape[: spatial - 1]
        starts = np.ndindex(*outer), range(0, inner, items), range(0, size[0], rows)
        slabs = list(itertools.product(*starts))
        for done, (place, item, begin) in enumerate(slabs, 1):
            batch, end = (*place, slice(item, item + items)), min(begin + rows, size[0])
            first, last = _rows_needed(request, length, begin, end)
            part = x[None][batch].swapaxes(0, axis)[first : last + 1].swapaxes(0, axis)
            out = tuple(np.asarray(array)[None][batch][:, begin:end] for array in outputs)
            slab = {"x": elements_of("x", part), "slab": (begin, end, first, length), "out": out}
            ARGMAX_RESIZED.run(request | slab)
            report(done / len(slabs))

    return FileJob([(empty.shape[1:], empty.dtype) for empty in empties], fill)


def _rows_needed(request: Request, length: int, begin: int, end: int) -> tuple[int, int]:
    """Gives the first and the last input row that the output rows from begin to end may read."""
    size, box = request["size"], request["box"]
    start, stop = (0, length) if box is None else (box[0], box[len(size)])
    rows_per_output = (stop - start) / size[0]
    # A margin of one row on each side covers the interpolation, with or without align_corners.
    first = math.floor(start + begin * rows_per_output) - 1
    last = math.floor(start + end * rows_per_output) + 1
    # Where the box reaches outside the input, the outputs read the nearest row.
    return min(max(first, 0), length - 1), min(max(last, 0), length - 1)


def search_job(search: Callable[..., Any], options: Request, x: Array) -> FileJob:
    """Plans local_maxima or local_minima.

    The outputs' shapes depend on how many peaks there are, so the search runs right away, and
    fill() only copies its results.
    """
    found = search(x, **options)

    def fill(outputs: Sequence[Array], _: Report) -> None:
        for output, result in zip(outputs, found, strict=True):
            output[...] = result

    return FileJob([(result.shape, result.dtype) for result in found], fill)
