"""The programs of earlier releases, unchanged. The JavaScript one runs with the web tests."""

import subprocess
import sys

import pytest

from manual import ROOT

RELEASED = ROOT / "tests/released"


@pytest.mark.parametrize(
    "name", ["program.py", pytest.param("torch_program.py", marks=pytest.mark.integration)]
)
def test_python(name):
    subprocess.run([sys.executable, RELEASED / name], check=True)


def test_cpp(tmp_path):
    for command in (
        ["cmake", "--install", ROOT / "build/release", "--prefix", tmp_path],
        ["cmake", "-S", RELEASED, "-B", "built", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={tmp_path}"],
        ["cmake", "--build", "built"],
        ["built/program"],
    ):
        subprocess.run(command, cwd=tmp_path, check=True)
