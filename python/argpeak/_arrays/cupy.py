"""Reads CuPy's GPU arrays.

Calls on them run on CuPy's current CUDA stream, and their results and scratch memory come from
CuPy's allocator.
"""

import math

import cupy
import numpy as np

from argpeak._arrays.dlpack import DLPackLibrary
from argpeak._arrays.library import Allocator
from argpeak._arrays.operand import Operand
from argpeak._types import Array


def read(name: str, x: Array) -> Operand:
    return Operand(x)


def library_of(_: Array) -> DLPackLibrary:
    return _CuPy(cupy)


class _CuPy(DLPackLibrary):
    def export(self, name: str, x: Array) -> object:
        with x.device:
            return super().export(name, x)

    def allocator(self, x: Array) -> Allocator:
        def allocate(shape: list[int], strides: list[int], name: str) -> tuple[Array, int]:
            dtype = x.dtype if name == x.dtype.name else np.dtype(name)
            with x.device:
                memory = cupy.cuda.alloc(math.prod(shape) * dtype.itemsize)
                array = cupy.ndarray(tuple(shape), dtype, memory, tuple(strides))
            return array, memory.ptr

        return allocate

    def stream(self, x: Array) -> int:
        with x.device:
            return int(cupy.cuda.get_current_stream().ptr)
