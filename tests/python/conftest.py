import os
from importlib import import_module
from importlib.util import find_spec

import pytest

import argpeak


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="add tests that need large downloads")


def pytest_configure(config):
    config.addinivalue_line("markers", "full: slow, or needs a large download")
    if config.getoption("--full") and find_spec("triton"):
        import_module("triton")  # It must load before Mesa does: see docs/gl.md.


def pytest_collection_modifyitems(config, items):
    if config.getoption("--full"):
        return
    for item in items:
        if item.get_closest_marker("full"):
            item.add_marker(pytest.mark.skip(reason="runs with --full"))


@pytest.fixture(autouse=True)
def _restore_settings():
    yield
    argpeak.set_instruction_set(argpeak.instruction_sets()[0])
    argpeak.set_num_threads(0)


@pytest.fixture(params=argpeak.instruction_sets())
def instruction_set(request):
    argpeak.set_instruction_set(request.param)


@pytest.fixture(params=["cpu", "opencl:0", "cuda:0", "gl:0"])
def device(request):
    """ARGPEAK_TEST_DEVICES names those whose absence is a failure."""
    try:
        argpeak.to_device(0, request.param)
    except RuntimeError as error:
        if request.param in os.environ.get("ARGPEAK_TEST_DEVICES", ""):
            raise
        pytest.skip(str(error))
    return request.param


@pytest.fixture
def torch():
    import torch

    return torch


@pytest.fixture
def jax():
    import jax

    return jax
