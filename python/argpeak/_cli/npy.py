"""Reads and writes .npy files as memory maps, so that no file has to fit in memory.

An output is first written to a temporary file, the "draft", which replaces the real file only when
it is complete.
"""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import is_zipfile

import numpy as np
from numpy.lib.format import open_memmap

import argpeak
from argpeak._types import Array


def load(path: Path) -> Array:
    try:
        with _naming(path):
            x = open_memmap(path, "r")
    except (OSError, MemoryError):
        raise
    # NumPy's parser can raise almost any kind of exception for a damaged header.
    except Exception as error:
        raise ValueError(
            f"{path} is not a whole .npy file of numbers: {_cause(path, error)}"
        ) from None
    if x.dtype in ("V1", "V2"):
        raise TypeError(
            f"{path} holds untyped {x.itemsize}-byte records, which is how NumPy saves bfloat16 "
            "and float8. Save it as float32, which holds them exactly"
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
    """Makes any OSError in the block name `path`, which is the file that the user knows.

    The original error may name a temporary file, or no file at all.
    """
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


@contextmanager
def replacing(
    paths: Sequence[Path], kinds: Sequence[tuple[Sequence[int], np.dtype[Any]]]
) -> Iterator[list[Array]]:
    """Yields a writable memory-mapped array for each path, with the (shape, dtype) given in
    `kinds`.

    The arrays are temporary files. They replace the files at `paths` only if the `with` block ends
    without an exception, and are otherwise deleted.
    """
    targets = [path.resolve() for path in paths]
    with ExitStack() as stack:
        drafts, arrays = [], []
        for path, target, (shape, dtype) in zip(paths, targets, kinds, strict=True):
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
                # Reserve the disk space first. A full disk then raises an OSError here, whereas a
                # write to the memory map would kill the process with SIGBUS.
                with draft.open("r+b") as file:
                    if hasattr(os, "posix_fallocate"):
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
