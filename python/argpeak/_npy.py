"""Reductions from a .npy file to others, in tiles, so that none has to fit in memory."""

import itertools
import math
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import is_zipfile

import numpy as np
from numpy.lib.format import open_memmap

import argpeak
from argpeak._pieces import Partial, Piecewise
from argpeak._types import Array

TILE_BYTES = 64 << 20
# Shorter runs of a file read slowly from a disk.
RUN_BYTES = 1 << 20
# What a tile holds for each of its results: wide indices and their merge.
RESULT_BYTES = 64


def load(path: Path) -> Array:
    try:
        with _naming(path):
            x = open_memmap(path, "r")
    except OSError:
        raise
    except Exception as error:  # A damaged header raises whatever its parser does.
        raise ValueError(
            f"{path} is not a whole .npy file of numbers: {_cause(path, error)}"
        ) from None
    if x.dtype == "V2":
        raise TypeError(
            f"{path} holds untyped 2-byte records, which is how NumPy saves bfloat16. "
            "Save it as float32, which holds every bfloat16 exactly"
        )
    try:
        argpeak.max(np.zeros((), x.dtype))
    except TypeError as error:
        raise TypeError(f"{path}{str(error).removeprefix('x')}") from None
    return x


def _cause(path: Path, error: Exception) -> object:
    if is_zipfile(path):
        return "it is an .npz or other zip archive. Unzip it, and pass one of its arrays"
    if "greater than file size" in str(error) or str(error).startswith("EOF"):
        return f"it is truncated, after {path.stat().st_size} bytes"
    return error


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Errors of the system name this file, rather than a draft or none."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


@contextmanager
def replacing(
    paths: Sequence[Path], shape: Sequence[int], dtypes: Sequence[np.dtype[Any]]
) -> Iterator[list[Array]]:
    """New arrays, which take the paths' places only if the block ends well."""
    targets = [path.resolve() for path in paths]
    with ExitStack() as stack:
        drafts, arrays = [], []
        for path, target, dtype in zip(paths, targets, dtypes, strict=True):
            if not target.parent.is_dir():
                raise ValueError(f"the output's folder {target.parent} does not exist")
            if target.exists() and not target.is_file():
                raise ValueError(f"the output {target} is not a regular file")
            with _naming(path):
                folder = stack.enter_context(
                    TemporaryDirectory(prefix=".argpeak-", dir=target.parent)
                )
                drafts.append(draft := Path(folder, "draft.npy"))
                arrays.append(open_memmap(draft, "w+", dtype, tuple(shape)))
                # Writing through a map to a full disk would kill the process.
                with draft.open("r+b") as file:
                    os.posix_fallocate(file.fileno(), 0, draft.stat().st_size)
                if target.exists():
                    shutil.copymode(target, draft)
        yield arrays
        for path, array in zip(paths, arrays, strict=True):
            with _naming(path):
                array.flush()
        for path, draft, target in zip(paths, drafts, targets, strict=True):
            with _naming(path):
                draft.replace(target)


def reduce(x: Array, job: Piecewise, out: Sequence[Array], report: Callable[[float], None]) -> None:
    """Fills the outputs, which keep the reduced axes, and reports the share that is done."""
    if x.size == 0:
        return
    cuts = [
        [slice(start, start + step) for start in range(0, length, step)]
        for length, step in zip(x.shape, _tile(x, job.axes), strict=True)
    ]
    kept = [[slice(None)] if axis in job.axes else along for axis, along in enumerate(cuts)]
    done = 0
    for region in itertools.product(*kept):
        best: list[list[Partial]] = []
        pieces = [along if axis in job.axes else [region[axis]] for axis, along in enumerate(cuts)]
        for tile in itertools.product(*pieces):
            piece = x[(*tile, ...)]
            best = [job.merge([*best, job.partial(piece, [cut.start for cut in tile])])]
            done += piece.size
            report(done / x.size)
        for which, array in enumerate(out):
            array[region] = job.result(best[0], which)


def _tile(x: Array, reduced: Sequence[int]) -> list[int]:
    """Cuts kept axes by preference, since their pieces need no merge."""
    tile = [max(length, 1) for length in x.shape]
    outermost_first = sorted(range(x.ndim), key=lambda axis: -x.strides[axis])
    while True:
        input_bytes = math.prod(tile) * x.itemsize
        result_bytes = RESULT_BYTES * math.prod(n for i, n in enumerate(tile) if i not in reduced)
        long = [axis for axis in outermost_first if tile[axis] > 1]
        if max(input_bytes, result_bytes) <= TILE_BYTES or not long:
            return tile
        kept = [
            axis
            for axis in long
            if axis not in reduced
            and (result_bytes > TILE_BYTES or tile[axis] // 2 * x.strides[axis] >= RUN_BYTES)
        ]
        axis = (kept or long)[0]
        tile[axis] = (tile[axis] + 1) // 2
