"""The command's options as a job that fills its outputs from mapped files."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

import argpeak
from argpeak import _native, _npy, _tiles
from argpeak._call import Arguments
from argpeak._contest import compete, part_of, read_contestants
from argpeak._native import Returns
from argpeak._pieces import Piecewise, stand_in
from argpeak._sets import Blocks, Labels, Over, Rolling, native_form
from argpeak._types import Array

TILE_BYTES = 64 << 20

Report: TypeAlias = Callable[[float], None]


class FileJob(NamedTuple):
    # Each one's shape and type.
    results: Sequence[tuple[Sequence[int], np.dtype[Any]]]
    # It takes the outputs, and reports the share that is done.
    fill: Callable[[Sequence[Array], Report], None]


def _request(options: Arguments, *own: str) -> Arguments:
    names = ("axis", "order", "nan", "ties", "index_dtype", "device", *own)
    where = options["where"] and _npy.load(options["where"])
    return {name: options[name] for name in names} | {"where": where, "out": None}


def _over(options: Arguments) -> Over:
    if options["blocks"] is not None:
        return Blocks(options["blocks"])
    if options["rolling"] is not None:
        return Rolling(options["rolling"])
    return None if options["labels"] is None else Labels(_npy.load(options["labels"]))


def reduction_job(options: Arguments, x: Array) -> FileJob:
    request = _request(options, "keepdims", "returns")
    if (over := _over(options)) is not None:
        axes = request["axis"] or range(x.ndim)
        if len(axes) != 1:
            raise ValueError("--blocks, --rolling and --labels cut one axis; --axis must name one")
        return _along_lines(
            _native.reduce, x, request | {"axis": axes[0], "over": native_form(over)}
        )
    job = Piecewise.plan(x, request)

    def fill(outputs: Sequence[Array], report: Report) -> None:
        out = [array.reshape(job.result_shape(True)) for array in outputs]
        _tiles.reduce(x, request["where"], job, out, TILE_BYTES, report)

    return FileJob(
        [(job.result_shape(request["keepdims"]), one) for one in job.result_dtypes], fill
    )


def topk_job(options: Arguments, x: Array) -> FileJob:
    request = _request(options, "k") | {"returns": Returns.values_and_indices}
    return _along_lines(_native.topk, x, request)


def _along_lines(operation: Callable[[Arguments], Any], x: Array, request: Arguments) -> FileJob:
    if not -x.ndim <= request["axis"] < x.ndim:
        raise np.exceptions.AxisError(request["axis"], x.ndim)
    axis = request["axis"] % x.ndim
    # With one more axis, of length 0, all is checked and nothing is computed.
    found = compete(operation, stand_in(x, [*x.shape, 0], request) | {"axis": axis})
    empties = found if isinstance(found, tuple) else [found]

    def fill(outputs: Sequence[Array], report: Report) -> None:
        tiles = list(_tiles.whole_lines(x, axis, TILE_BYTES)) if outputs[0].size else []
        for done, tile in enumerate(tiles, 1):
            out = [np.asarray(array)[tile] for array in outputs]
            own = request | {"x": x[tile], "where": part_of(request["where"], tile)}
            read_contestants(own)
            compete(operation, own | {"out": out if len(out) == 2 else out[0]})
            report(done / len(tiles))

    return FileJob([(empty.shape[:-1], empty.dtype) for empty in empties], fill)


def search_job(options: Arguments, x: Array) -> FileJob:
    """The results' length depends on the data, so the search comes first."""
    names = ("axis", "threshold", "distance", "prominence", "border", "k", "device")
    found = getattr(argpeak, options["command"])(x, **{name: options[name] for name in names})

    def fill(outputs: Sequence[Array], _: Report) -> None:
        for output, result in zip(outputs, found, strict=True):
            output[...] = result

    return FileJob([(result.shape, result.dtype) for result in found], fill)
