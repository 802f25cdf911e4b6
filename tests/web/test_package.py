"""The ES module, in Node and in Chromium."""

import ast
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import argpeak
from manual import ROOT, examples
from native import check_against_native
from samples import DTYPES, awkward


def run(page, body, argument=None):
    return page.evaluate(
        f'async (given) => {{ const argpeak = await import("/package/index.js"); {body} }}',
        argument,
    )


def test_the_packed_package_and_the_manuals_examples_run_in_node(project, cases):
    for name in ("cases.js", "package_test.mjs", "typed.mts"):
        shutil.copy(Path(__file__).with_name(name), project)
    shutil.copy(ROOT / "tests/released/program.mjs", project)
    (project / "cases.json").write_text(cases)
    for command in (
        ["node", "package_test.mjs"],
        ["node", "program.mjs"],
        ["tsc", "--noEmit", "--strict", "--target", "es2022", "--module", "node16", "typed.mts"],
    ):
        subprocess.run(command, cwd=project, check=True)
    for page, code in examples("js"):
        command = ["node", "--input-type=module", "--eval", code]
        printed = subprocess.check_output(command, cwd=project, text=True)
        assert not printed or (page, printed) in examples("text")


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


def check_with_any_rules(page, rng, device, x, name, options):
    rules = {
        "nan": str(rng.choice(["propagate", "omit"])),
        "ties": str(rng.choice(["first", "last"])),
    }
    if name not in ("minmax", "topk"):
        rules["return_indices"] = bool(rng.random() < 0.7)
    check_against_native(page, name, [x], options | rules, device)


@pytest.mark.parametrize("device", ["cpu", "gl"])
def test_the_bits_are_the_native_librarys(page, device):
    rng = np.random.default_rng(0)
    for dtype in DTYPES:
        for shape, name, options in PATTERNS:
            check_with_any_rules(page, rng, device, awkward(rng, dtype, shape), name, options)


def test_one_short_row_is_the_native_librarys(page):
    """Under the default rules, such a row is reduced without a plan."""
    rng = np.random.default_rng(0)
    for dtype in DTYPES:
        for shape in (1,), (40,), (1, 1000):
            x = awkward(rng, dtype, shape)
            for name, options in (
                ("argmax", {"axis": -1, "index_dtype": "int16", "keepdims": True}),
                ("absmin", {"return_indices": True}),
                ("min", {}),
                ("minmax", {}),
                ("argminmax", {}),
                ("argmax", {"axis": 0}),
                ("topk", {"k": min(shape[-1], 5)}),
            ):
                check_against_native(page, name, [x], options)


def test_float_compares_miss_no_rare_value(page):
    rng = np.random.default_rng(0)
    for shape, name, options in PATTERNS * 60:
        x = rng.integers(-9, 10, shape).astype(np.float32)
        x.flat[rng.integers(x.size, size=2)] = awkward(rng, x.dtype, 2)
        check_with_any_rules(page, rng, "cpu", x, name, options)


def test_probabilities_and_draws_are_the_native_librarys(page):
    rng = np.random.default_rng(0)
    for dtype in ["float16", "bfloat16", "float32", "float64"] * 3:
        for shape in (3, 5000), (40, 21):
            x, axis = rng.normal(0, 3, shape).astype(dtype), int(rng.integers(2))
            shared = {"axis": axis, "temperature": rng.uniform(0.3, 2)}
            uniform = rng.random(shape[1 - axis])
            for rule in {"top_p": 0.9}, {"top_k": 9, "min_p": 0.1, "uniform": uniform.tolist()}:
                check_against_native(page, "sample", [x], shared | {"uniform": uniform} | rule)
            x.flat[:6] = awkward(rng, x.dtype, 6)
            for rule in {}, {"k": 3, "log": True, "where": rng.random(shape) < 0.5}:
                check_against_native(page, "most_likely", [x], shared | rule)
    logits = "{data: new Float32Array(900), shape: [300, 3]}"
    body = f"return [...argpeak.sample({logits}).data].map(Number)"
    assert set(run(page, body)) == {0, 1, 2}


def test_the_pinned_tokens_and_bits(page):
    lines = (Path(__file__).parents[1] / "cases/pinned_draws.inc").read_text().splitlines()
    rows = [ast.literal_eval(line[1:-2]) for line in lines if line.startswith("{")]
    assert len(rows) > 5
    for temperature, top_k, top_p, min_p, uniform, *expected in rows:
        body = f"""
            const data = Float32Array.from({{length: 5000}}, (_, i) => (i * i) % 4099 / 256);
            const [x, temperature] = [{{data, shape: [5000]}}, {temperature}];
            const filters = {{topK: {top_k}, topP: {top_p}, minP: {min_p}}};
            const token = argpeak.sample(x, {{temperature, ...filters, uniform: [{uniform}]}});
            const bits = (log) => new Uint32Array(
              argpeak.mostLikely(x, {{k: 300, temperature, log}}).probabilities.data.buffer)[299];
            return [Number(token.data[0]), bits(false), bits(true)];"""
        assert run(page, body) == expected


def test_resized_masks_are_the_native_librarys(page):
    rng = np.random.default_rng(0)
    for dtype in (one for one in DTYPES if one.itemsize <= 2 or one.kind == "f"):
        for size in [50], [9, 40], [5, 7, 3]:
            x = rng.uniform(0, 3, (4, 5, 6, 7)).astype(dtype)
            x.flat[:3] = awkward(rng, dtype, 3)
            options = {
                "size": size,
                "layout": str(rng.choice(["channels_first", "channels_last"])),
                "align_corners": bool(rng.integers(2)),
                "return_probabilities": bool(rng.integers(2)),
            }
            check_against_native(page, "argmax_resized", [x], options)


def test_thresholds_and_boxes_are_the_native_librarys(page):
    rng = np.random.default_rng(0)
    for dtype in "float16", "float32", "float64", "int8":
        x = rng.normal(0, 3, (3, 9, 12)).astype(dtype)
        within = rng.uniform(0, 30, (3, 4)) + np.array([0, 0, 20, 40])
        shared = {"size": [50, 70], "box": [0.5, 1, 8, 10.25]}
        check_against_native(page, "argmax_resized", [x], shared)
        for options in {"size": [50, 70]}, shared | {"threshold": 0.5, "within": within}:
            check_against_native(page, "threshold_resized", [x], options)


def test_settings_for_each_row_are_the_native_librarys(page):
    rng = np.random.default_rng(0)
    x = rng.normal(0, 3, (4, 3000)).astype(np.float32)
    x[2, 7] = np.nan
    temperature = [0, 0.5, 1, 2]
    settings = {"top_k": np.int32([0, 5, -1, 90]), "top_p": [1, 0.9, 0.5, 0.99], "check": False}
    settings |= {"temperature": temperature, "uniform": rng.random(4)}
    assert check_against_native(page, "sample", [x], settings)[0][2] == -1
    for options in {}, {"temperature": temperature, "return_ranks": True}:
        check_against_native(page, "log_probabilities", [x, rng.integers(-1, 3000, 4)], options)


def test_quantiles_are_the_native_librarys(page):
    rng = np.random.default_rng(0)
    for dtype in DTYPES:
        for shape in (9, 300), (700, 3), (70_000, 1):
            x, axis = awkward(rng, dtype, shape), {"axis": 0, "nan": "omit"}
            check_against_native(page, "median", [x], axis)
            several = {"q": [0.1, 0.75], "method": "nearest", "return_indices": True}
            check_against_native(page, "quantile", [x], axis | several)
            groups = {"q": 0.3, "over": argpeak.Blocks(4), "where": rng.random(shape) < 0.7}
            check_against_native(page, "quantile", [x], axis | groups)


def test_cuts_are_the_native_librarys(page):
    rng = np.random.default_rng(0)
    for dtype in DTYPES:
        x, rules = awkward(rng, dtype, (3, 30_000)), {"order": "absmax", "ties": "last"}
        labels = argpeak.Labels(rng.integers(-1, 4, 50))
        for name, part, options in (
            ("kth", x, {"k": 20_000, "return_indices": True}),
            ("topk_mask", x[:, :900], {"k": 300, "axis": 1, "nan": "omit"}),
            ("topk_mask", x[:, :50], {"k": 2, "axis": 1, "over": argpeak.Blocks(4)}),
            ("topk", x[:, :50], {"k": 14, "over": labels, "sorted": False}),
        ):
            check_against_native(page, name, [part], rules | options)


def test_masks_sets_and_top_k_are_the_native_librarys(page):
    rng = np.random.default_rng(0)
    for dtype in DTYPES:
        for shape in ((3, 1100), (70, 9)):
            x, axis = awkward(rng, dtype, shape), int(rng.integers(2))
            length = shape[axis]
            forms = [
                None,
                argpeak.Blocks(4),
                argpeak.Offsets(np.sort(rng.integers(0, length + 1, 5))),
                argpeak.Labels(rng.integers(-1, 5, length).tolist(), 6),
                argpeak.Labels(rng.integers(0, 5, length, np.uint8)),
                argpeak.Rolling(6, center=bool(axis)),
                argpeak.Running(),
                argpeak.Ranges([0, 1, 1], np.array([2, 2, length], np.int32)),
            ]
            for over in forms:
                where = [None, rng.random(shape) < 0.4, rng.random(shape[1]) < 0.4][rng.integers(3)]
                name = str(rng.choice(["max", "absmin", "minmax"]))
                check_with_any_rules(
                    page, rng, "cpu", x, name, {"axis": axis, "where": where, "over": over}
                )
                order = str(rng.choice(["max", "min", "absmax"]))
                k = int(rng.integers(min(length, 80) + 1))
                check_with_any_rules(
                    page,
                    rng,
                    "cpu",
                    x,
                    "topk",
                    {"k": k, "axis": axis, "order": order, "where": where},
                )


@pytest.mark.parametrize("device", ["cpu", "gl"])
def test_adaptive_pooling_is_the_native_librarys(page, device):
    rng = np.random.default_rng(0)
    for dtype in DTYPES:
        for layout in ("channels_first", "channels_last"):
            options = {"output_size": [4, 3], "layout": layout, "index": "sample"}
            check_with_any_rules(
                page, rng, device, awkward(rng, dtype, (9, 11, 20)), "adaptive_max_pool", options
            )


def test_unpooling_and_searches_are_the_native_librarys(page):
    rng = np.random.default_rng(0)
    for dtype in DTYPES:
        x = awkward(rng, dtype, (20, 24, 17))
        for window in (
            {"kernel": [2, 2]},
            {"kernel": [3, 3], "stride": 2, "padding": 1, "layout": "channels_last"},
        ):
            pooled = argpeak.max_pool(x, **window, return_indices=True, index_dtype=np.int32)
            size = list(x.shape[:2] if "layout" in window else x.shape[1:])
            check_against_native(page, "max_unpool", pooled, window | {"input_size": size})
        for name, options in (
            ("find_peaks", {"window": [3, 5], "threshold": 0.5, "ties": "last"}),
            (
                "find_peaks",
                {"window": [15, 15], "layout": "channels_last", "per": "sample", "k": 9},
            ),
            ("local_maxima", {"axis": [1, 2], "distance": 2.5, "border": 1, "k": 4}),
            ("local_minima", {"axis": 1, "prominence": 0.5, "threshold": 1}),
            ("local_maxima", {}),
        ):
            check_against_native(page, name, [x], options)
    huge = np.array([0, 2**64 - 3, 0, 2**64 - 2, 0], np.uint64)
    _, kept = check_against_native(page, "local_maxima", [huge], {"threshold": 2**64 - 2})
    assert kept.tolist() == [[3]]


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
