import os

import pytest

import argpeak


def pytest_addoption(parser):
    parser.addoption(
        "--integration", action="store_true", help="only the tests of frameworks and pip"
    )
    parser.addoption("--full", action="store_true", help="every test")
    parser.addoption("--without-jax", action="store_true", help="skip the tests that need JAX")


def pytest_configure(config):
    config.addinivalue_line("markers", "integration: needs PyTorch or JAX, or builds the package")
    config.addinivalue_line("markers", "full: slow, or needs another large download")


def tier_of(item):
    if item.get_closest_marker("integration"):
        return "integration"
    if item.get_closest_marker("full"):
        return "full"
    return "integration" if {"torch", "jax"} & set(item.fixturenames) else "quick"


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        wanted = "integration" if config.getoption("--integration") else "quick"
        config.hook.pytest_deselected(items=[item for item in items if tier_of(item) != wanted])
        items[:] = [item for item in items if tier_of(item) == wanted]


@pytest.fixture(autouse=True)
def _restore_settings():
    argpeak._native.seed_random(0)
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
def jax(request):
    if request.config.getoption("--without-jax"):
        pytest.skip("JAX is left out")
    import jax

    return jax
