"""What the WebAssembly file holds."""

import subprocess

import pytest

import chromium
from browser_jobs import download_bytes


@pytest.fixture(scope="module")
def disassembly():
    return subprocess.check_output(["wasm-dis", chromium.SITE / "package/argpeak.wasm"])


@pytest.mark.parametrize("instruction", ["i8x16.swizzle", "i32x4.bitmask", "v128.any_true"])
def test_no_scalar_code_stands_in_for_an_instruction(disassembly, instruction):
    """Highway 1.0.3 uses none of these, so they are there only while cpu/simd/wasm.h works."""
    assert disassembly.count(instruction.encode()) > 20


def test_the_download_is_small():
    _, gzipped = download_bytes()
    assert gzipped <= 700_000
