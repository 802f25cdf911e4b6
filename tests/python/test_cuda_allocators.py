"""CUDA results come from their library's allocator, so streams and graphs treat them as its own."""

import ctypes
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest

import argpeak
from argpeak._arrays import library_of

on_cuda = pytest.mark.parametrize("device", ["cuda:0"], indirect=True)
LOGITS = np.arange(200_000, dtype=np.float32).reshape(2, -1)


class MockArray:
    """As much of cupy.ndarray as argpeak uses, over the memory of a DeviceArray."""

    device = nullcontext()

    def __init__(self, shape, dtype, memory, strides):
        self.shape, self.dtype, self.memory, self.strides = shape, dtype, memory, strides
        self.__dlpack__ = memory.array.__dlpack__
        self.__dlpack_device__ = memory.array.__dlpack_device__

    def get(self):
        return np.ndarray(self.shape, self.dtype, self.memory.array.to_host(), 0, self.strides)


@on_cuda
def test_cupys_allocator_serves_results_and_scratch(device, monkeypatch):
    capsule_pointer = ctypes.pythonapi.PyCapsule_GetPointer
    capsule_pointer.restype = ctypes.POINTER(ctypes.c_void_p)
    sizes = []

    def alloc(size):
        sizes.append(size)
        array = argpeak.to_device(np.zeros(size, np.uint8), device)
        capsule = array.__dlpack__()
        address = capsule_pointer(ctypes.py_object(capsule), b"dltensor")[0]
        return SimpleNamespace(array=array, ptr=address)

    cuda = SimpleNamespace(alloc=alloc, get_current_stream=lambda: SimpleNamespace(ptr=0))
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(ndarray=MockArray, cuda=cuda))
    resident = SimpleNamespace(array=argpeak.to_device(LOGITS, device))
    x = MockArray(LOGITS.shape, LOGITS.dtype, resident, LOGITS.strides)
    values, indices = argpeak.topk(x, 2, index_dtype=np.int32)
    assert values.get().tolist() == [[99_999, 99_998], [199_999, 199_998]]
    assert indices.get().tolist() == [[99_999, 99_998]] * 2
    assert sizes == [16, 16, 2**20]
    assert argpeak.argmax(x).get() == 199_999


def test_pytorchs_allocator_follows_the_layout(torch):
    x = torch.zeros(1)
    array, address = library_of(x).allocator(x)([2, 3], [2, 4], "bfloat16")
    assert (array.stride(), array.dtype, array.data_ptr()) == ((1, 2), torch.bfloat16, address)


@pytest.mark.full
@on_cuda
def test_pytorch_captures_a_graph(device, torch):
    x = torch.tensor(LOGITS, device=device)
    # Before 12.3, a driver cannot load a kernel during a capture.
    argpeak.argmax(x, -1), argpeak.topk(x, 2)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        best, top = argpeak.argmax(x, -1), argpeak.topk(x, 2).indices
    x[:, 5] = 1e9
    graph.replay()
    assert best.tolist() == [5, 5]
    assert top.tolist() == [[5, 99_999]] * 2


@pytest.mark.full
@on_cuda
def test_pytorch_records_a_result_on_a_second_stream(device, torch):
    x, other = torch.tensor(LOGITS, device=device), torch.cuda.Stream()
    before = torch.cuda.memory_allocated()
    best = argpeak.max(x, -1)
    assert torch.cuda.memory_allocated() > before
    other.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(other):
        torch.cuda._sleep(10**8)
        doubled = best * 2
    best.record_stream(other)
    del best
    argpeak.min(x, -1)
    torch.cuda.synchronize()
    assert doubled.tolist() == [199_998, 399_998]
