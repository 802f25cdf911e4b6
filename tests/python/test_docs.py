"""Every example in the manual runs. The C++ ones use an installed library, through pkg-config."""

import doctest
import re
import shlex
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest

import argpeak
from installed import Installed
from manual import examples

PYTHON = [
    pytest.param(code, id=page, marks=[pytest.mark.integration] if "import torch" in code else [])
    for page, code in examples("python")
]
GL_HOST = """
const EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
eglInitialize(display, nullptr, nullptr);
const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
eglMakeCurrent(display, nullptr, nullptr, eglCreateContext(display, nullptr, nullptr, version));
GLuint rgba8_frame = 0;
glGenTextures(1, &rgba8_frame);
glBindTexture(GL_TEXTURE_2D, rgba8_frame);
glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 640, 480);
"""


@pytest.mark.parametrize("code", PYTHON)
def test_python(code):
    subprocess.run([sys.executable, "-c", code], check=True)


def as_param(page):
    code = "\n".join(code for own, code in examples("pycon") if own == page)
    needs_a_framework = re.search(r"import .*\b(torch|jax)\b", code)
    return pytest.param(code, id=page, marks=[pytest.mark.integration] if needs_a_framework else [])


@pytest.mark.parametrize("code", [*map(as_param, sorted(dict(examples("pycon"))))])
def test_outputs_are_as_shown(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check_outputs(code)


@pytest.mark.parametrize(
    "name",
    [
        *("argpeak", "argpeak.pandas", "argpeak.signal", "argpeak.xarray"),
        pytest.param("argpeak.torch", marks=pytest.mark.integration),
        pytest.param("argpeak.transformers", marks=pytest.mark.integration),
    ],
)
def test_every_public_name_has_an_example_that_holds(name):
    module = import_module(name)
    names = {"torch": module.torch} if name == "argpeak.torch" else {}
    for public in set(module.__all__) - {"__version__"}:
        check_outputs(getattr(module, public).__doc__, **names)


def check_outputs(text, **names):
    names |= {"argpeak": argpeak, "np": np}
    test = doctest.DocTestParser().get_doctest(text, names, "", "", 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(test)
    assert (failed, attempted > 0) == (0, True), text[:200]


def test_the_command(tmp_path):
    np.save(tmp_path / "scores.npy", np.zeros((1, 3, 4, 4)))
    np.save(tmp_path / "land.npy", np.ones((4, 4), bool))
    np.save(tmp_path / "logits.npy", np.zeros((2, 2, 2, 2), np.float32))
    code = "".join(
        code for page, code in examples("sh")[::-1] if page in ("command.md", "masks.md")
    )
    function = f'argpeak() {{ {shlex.quote(sys.executable)} -m argpeak "$@"; }}\n'
    subprocess.run(["bash", "-ec", function + code], cwd=tmp_path, check=True)
    assert np.load(tmp_path / "mask.npy").shape == (1, 4, 4)
    ((_, session),) = examples("console")
    typed = "".join(re.findall(r"^\$ (.*\n)", session, re.M))
    printed = subprocess.check_output(["bash", "-ec", function + typed], cwd=tmp_path, text=True)
    assert printed == re.sub(r"(?m)^\$ .*\n", "", session)


@pytest.mark.parametrize("needs_gl", [False, True])
def test_cpp(tmp_path, needs_gl):
    headers, libraries, host = ["argpeak/argpeak.h", "array", "cstdio", "thread", "vector"], [], ""
    if needs_gl:
        if "gl:0" not in argpeak.devices():
            pytest.skip("OpenGL ES is not usable")
        headers += ["EGL/egl.h", "EGL/eglext.h", "GLES3/gl3.h"]
        libraries, host = ["-lEGL", "-lGLESv2"], GL_HOST
    blocks = [
        re.sub("#include.*", "", code)
        for page, code in examples("cpp")
        if (page == "gl.md") == needs_gl
    ]
    includes = "".join(f"#include <{header}>\n" for header in headers)
    (tmp_path / "main.cc").write_text(
        f"{includes}int main() {{ {host} {{ {'}{'.join(blocks)} }} }}"
    )
    installed = Installed(tmp_path)
    assert installed.run("pkg-config", "--modversion", "argpeak").strip() == argpeak.__version__
    installed.run("c++", "-std=c++20", "main.cc", *installed.flags, *libraries)
    pages = {page for page, _ in examples("cpp") if (page == "gl.md") == needs_gl}
    shown = "".join(text for page, text in examples("text") if page in pages)
    assert installed.run("./a.out") == shown
