"""Each way to install, followed by the main job, outside the checkout."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import argpeak
from manual import ROOT, examples

pytestmark = pytest.mark.full
ONE_GPU = "-DARGPEAK_CUDA_GENERATIONS=90"


@pytest.fixture
def run(tmp_path):
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    if shutil.which("ccache"):  # With equal relative paths, all builds share their objects.
        environment |= {
            "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
            "CXX": os.environ.get("CXX", "c++"),
            "CCACHE_BASEDIR": str(tmp_path),
            "SKBUILD_BUILD_DIR": "build/lib",
            "TMPDIR": str(tmp_path),
        }
    return lambda *command: subprocess.check_output(
        command, cwd=tmp_path, env=environment, text=True
    )


@pytest.fixture
def source(tmp_path):
    """A copy of the working tree, without what git ignores."""
    listed = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT)
    for name in listed.decode().splitlines():
        (tmp_path / "argpeak" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / "argpeak" / name)
    return tmp_path / "argpeak"


def exports(run, library):
    lines = run("nm", "--dynamic", "--defined-only", "--demangle", library).splitlines()
    return [line.split(maxsplit=2)[2] for line in lines]


@pytest.mark.parametrize(
    "route", [pytest.param("folder", marks=pytest.mark.integration), "wheel", "sdist", "git"]
)
def test_pip(run, source, tmp_path, route):
    if route == "folder":
        package = source
    elif route == "git":
        git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for step in (["init"], ["add", "."], ["commit", "-m", "Add all"]):
            run(*git, *step)
        package = f"git+{source.as_uri()}"
    else:
        run(sys.executable, "-m", "build", f"--{route}", "--outdir", "dist", source)
        (package,) = (tmp_path / "dist").iterdir()
    run(sys.executable, "-m", "venv", "new")
    # The wheel's route has compiled CUDA's kernels, which take minutes and are not cached.
    run("new/bin/pip", "install", package, "--config-settings=cmake.define.ARGPEAK_CUDA=OFF")
    shutil.rmtree(source)

    np.save(tmp_path / "scores.npy", [[1, 3, 2], [9, 0, 9]])
    assert run("new/bin/argpeak", "argmax", "scores.npy", "--axis", "1") == "[1 0]\n"
    assert f"Version: {argpeak.__version__}\n" in run("new/bin/pip", "show", "argpeak")
    (module,) = tmp_path.glob("new/lib/*/site-packages/argpeak/_native*.so")
    assert exports(run, module) == ["PyInit__native"]
    for line in run("ldd", module).splitlines():
        assert "libhwy" not in line or str(module.parent) in line


def run_program(run, tmp_path, command, *options):
    """Builds the C++ example with the manual's lines of CMake."""
    (lines,) = (code for _, code in examples("cmake") if command in code)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(user CXX)\n"
        f"add_executable(your_program {ROOT}/examples/segmentation.cc)\n{lines}"
    )
    run("cmake", "-B", "user", "-G", "Ninja", *options)
    run("cmake", "--build", "user")
    assert "'#' peaks at row 0, column 29" in run("user/your_program")


def test_add_subdirectory(run, source, tmp_path):
    run_program(run, tmp_path, "add_subdirectory", ONE_GPU)


@pytest.mark.parametrize("shared", ["OFF", "ON"])
def test_find_package_in_a_moved_prefix(run, source, tmp_path, shared):
    built = source / "build/lib"
    run("cmake", "-S", source, "-B", built, "-G", "Ninja", f"-DBUILD_SHARED_LIBS={shared}", ONE_GPU)
    run("cmake", "--build", built)
    run("cmake", "--install", built, "--prefix", "first")
    shutil.rmtree(source)
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    run_program(run, tmp_path, "find_package", f"-DCMAKE_PREFIX_PATH={prefix}")
    if shared == "ON":
        names = exports(run, next(prefix.glob("lib*/libargpeak.so")))
        assert any(name.startswith("argpeak::argmax(") for name in names)
        assert "argpeak_reduce" in names
        private = [f"argpeak::{space}::" for space in ("c", "core", "cpu", "gpu")]
        for name in names:
            owner = name.split(" for ")[-1]
            assert owner.startswith(("argpeak::", "argpeak_"))
            assert not owner.startswith(tuple(private))
