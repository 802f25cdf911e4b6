"""The command's options as a job that fills its outputs from mapped files."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from argpeak import _native, _npy, _tiles
from argpeak._call import Arguments
from argpeak._contest import compete, part_of, read_contestants
from argpeak._pieces import Piecewise, stand_in
from argpeak._sets import Blocks, Labels, Over, Rolling, native_form
from argpeak._types import Array

TILE_BYTES = 64 << 20

Report: TypeAlias = Callable[[float], None]


class FileJob(NamedTuple):
    shape: Sequence[int]
    dtypes: Sequence[np.dtype[Any]]
    # It takes the outputs, and reports the share that is done.
    fill: Callable[[Sequence[Array], Report], None]


def file_job(x: Array, options: Arguments) -> FileJob:
    names = ("axis", "keepdims", "nan", "ties", "index_dtype", "device", "order", "returns")
    where = options["where"] and _npy.load(options["where"])
    request = {name: options[name] for name in names} | {"where": where, "out": None}
    over: Over = None
    if options["blocks"] is not None:
        over = Blocks(options["blocks"])
    if options["rolling"] is not None:
        over = Rolling(options["rolling"])
    if options["labels"] is not None:
        over = Labels(_npy.load(options["labels"]))
    return (
        _reduction(x, request) if over is None else _sets(x, request | {"over": native_form(over)})
    )


def _reduction(x: Array, request: Arguments) -> FileJob:
    job = Piecewise.plan(x, request)

    def fill(outputs: Sequence[Array], report: Report) -> None:
        out = [array.reshape(job.result_shape(True)) for array in outputs]
        _tiles.reduce(x, request["where"], job, out, TILE_BYTES, report)

    return FileJob(job.result_shape(request["keepdims"]), job.result_dtypes, fill)


def _sets(x: Array, request: Arguments) -> FileJob:
    axes = request["axis"] or range(x.ndim)
    if len(axes) != 1:
        raise ValueError("--blocks, --rolling and --labels cut one axis, so --axis must name one")
    if not -x.ndim <= axes[0] < x.ndim:
        raise np.exceptions.AxisError(axes[0], x.ndim)
    axis = axes[0] % x.ndim
    # With one more axis, of length 0, all is checked and nothing is computed.
    found = compete(_native.reduce, stand_in(x, [*x.shape, 0], request) | {"axis": axis})
    empties = found if isinstance(found, tuple) else [found]

    def fill(outputs: Sequence[Array], report: Report) -> None:
        tiles = list(_tiles.whole_lines(x, axis, TILE_BYTES))
        for done, tile in enumerate(tiles, 1):
            out = [np.asarray(array)[tile] for array in outputs]
            own = request | {"x": x[tile], "where": part_of(request["where"], tile)}
            read_contestants(own)
            compete(_native.reduce, own | {"out": out if len(out) == 2 else out[0]})
            report(done / len(tiles))

    return FileJob(empties[0].shape[:-1], [empty.dtype for empty in empties], fill)
