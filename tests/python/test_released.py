"""The programs of earlier releases, unchanged. The JavaScript one runs with the web tests."""

import pickle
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


def test_pickled_models_load(torch):
    layers, traced, sets, result = pickle.loads((RELEASED / "models.pickle").read_bytes())
    x = torch.randn(2, 3, 16, 16)
    pooled = torch.nn.functional.max_pool2d(x, 2)
    assert layers(x).equal(torch.nn.functional.adaptive_max_pool2d(pooled, 4))
    assert traced(x).equal(pooled.amax(1).topk(2).values)
    assert (sets.n, result.values, result.indices) == (3, 2, 1)


def test_cpp(tmp_path):
    for command in (
        ["cmake", "--install", ROOT / "build/release", "--prefix", tmp_path],
        ["cmake", "-S", RELEASED, "-B", "built", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={tmp_path}"],
        ["cmake", "--build", "built"],
        ["built/program"],
    ):
        subprocess.run(command, cwd=tmp_path, check=True)
