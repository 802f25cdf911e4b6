"""The ES module, in Node and in Chromium."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import argpeak
import chromium
from manual import ROOT, examples
from samples import DTYPES, as_tuple, awkward


def run(page, body, argument=None):
    return page.evaluate(
        f'async (given) => {{ const argpeak = await import("/package/index.js"); {body} }}',
        argument,
    )


def test_the_packed_package_and_the_manuals_examples_run_in_node(tmp_path, cases):
    for name in ("cases.js", "package_test.mjs"):
        shutil.copy(Path(__file__).with_name(name), tmp_path)
    shutil.copy(ROOT / "tests/released/program.mjs", tmp_path)
    (tmp_path / "cases.json").write_text(cases)
    (tmp_path / "package.json").write_text('{"type": "module"}')
    for command in (
        ["npm", "pack", chromium.SITE / "package"],
        ["npm", "install", "--offline", f"./argpeak-{argpeak.__version__}.tgz"],
        ["node", "package_test.mjs"],
        ["node", "program.mjs"],
        *(["node", "--input-type=module", "--eval", code] for _, code in examples("js")),
    ):
        subprocess.run(command, cwd=tmp_path, check=True)


@pytest.mark.parametrize("device", ["cpu", "gl"])
def test_the_recorded_cases(page, cases, device):
    body = 'return (await import("/cases.js")).failures(argpeak, JSON.parse(given[0]), given[1])'
    assert run(page, body, [cases, device]) == []


PATTERNS = [
    ((3, 1100), "absmax", {"axis": 1}),
    ((70, 5), "min", {"axis": 1}),
    ((9, 21), "max", {"axis": 1}),
    ((37, 45), "max", {"axis": 0}),
    ((5, 1100), "min", {"axis": 0}),
    ((300, 3), "minmax", {"axis": 0}),
    ((9, 70), "max_pool", {"kernel": [3, 3], "stride": 2, "padding": 1}),
    ((20, 30), "min_pool", {"kernel": [17, 19], "stride": 3, "padding": "same"}),
    ((4, 5, 33), "max_pool", {"kernel": [2, 2], "layout": "channels_last"}),
]


def check_against_native(page, rng, device, x, name, options):
    body = """
        const [bytes, shape, dtype, name, options] = given;
        const kind = {float8_e4m3fn: "Uint8", float8_e5m2: "Uint8",
                      bool: "Uint8", float16: "Uint16", bfloat16: "Uint16", int64: "BigInt64",
                      uint64: "BigUint64"}[dtype] ?? dtype[0].toUpperCase() + dtype.slice(1);
        const data = new globalThis[kind + "Array"](Uint8Array.fromHex(bytes).buffer);
        const found = argpeak[name]({data, shape, dtype}, options);
        const results = found.data ? [found] : Object.values(found);
        return results.map((one) => new Uint8Array(one.data.buffer).toHex());
    """
    wanted = options | {
        "nan": str(rng.choice(["propagate", "omit"])),
        "ties": str(rng.choice(["first", "last"])),
    }
    if name != "minmax":
        wanted["return_indices"] = bool(rng.random() < 0.7)
    expected = [part.tobytes().hex() for part in as_tuple(getattr(argpeak, name)(x, **wanted))]
    in_js = {chromium.camel(key): value for key, value in wanted.items()} | {"device": device}
    given = [x.tobytes().hex(), list(x.shape), x.dtype.name, chromium.camel(name), in_js]
    assert run(page, body, given) == expected, (x.dtype, name, wanted)


@pytest.mark.parametrize("device", ["cpu", "gl"])
def test_the_bits_are_the_native_librarys(page, device):
    rng = np.random.default_rng(0)
    for dtype in DTYPES:
        for shape, name, options in PATTERNS:
            check_against_native(page, rng, device, awkward(rng, dtype, shape), name, options)


def test_float_compares_miss_no_rare_value(page):
    rng = np.random.default_rng(0)
    for shape, name, options in PATTERNS * 60:
        x = rng.integers(-9, 10, shape).astype(np.float32)
        x.flat[rng.integers(x.size, size=2)] = awkward(rng, x.dtype, 2)
        check_against_native(page, rng, "cpu", x, name, options)


def test_a_canvas_and_its_image_data(page):
    body = """
        const canvas = Object.assign(document.createElement("canvas"), {width: 5, height: 3});
        const context = canvas.getContext("2d");
        context.fillStyle = "rgb(10, 200, 30)";
        context.fillRect(3, 1, 1, 1);
        return [canvas, context.getImageData(0, 0, 5, 3)].map((picture) => {
          const resident = argpeak.toDevice(picture, "gl");
          const {values, indices} = argpeak.max(resident, {axis: [0, 1], returnIndices: true});
          return [values.device, ...values.toHost().data, Number(indices.toHost().data[1])];
        });
    """
    assert run(page, body) == [["gl:0", 10, 200, 30, 255, 8]] * 2


def test_a_lost_context_is_reported(page):
    page.add_init_script("""
        const getContext = OffscreenCanvas.prototype.getContext;
        OffscreenCanvas.prototype.getContext = function (...given) {
          return (window.latest = getContext.apply(this, given));
        };
    """)
    page.reload()
    body = """
        const resident = argpeak.toDevice(Int8Array.of(1, 2), "gl");
        latest.getExtension("WEBGL_lose_context").loseContext();
        try {
          argpeak.max(resident);
        } catch (error) {
          return [`${error}`, argpeak.max(Int8Array.of(1, 2), {device: "gl"}).data[0]];
        }
    """
    message, in_a_new_context = run(page, body)
    assert message.startswith("DeviceError: the OpenGL context was lost")
    assert in_a_new_context == 2


def test_a_callers_context_may_flip_and_premultiply_its_uploads(page):
    code = (Path(__file__).parents[2] / "build/web/tests/own_context.js").read_text()
    body = """
        document.body.append(Object.assign(document.createElement("canvas"), {id: "own"}));
        const address = URL.createObjectURL(new Blob([given], {type: "text/javascript"}));
        const module = await (await import(address)).default();
        return module._argmax_in_own_context();
    """
    assert run(page, body, code) == 999
