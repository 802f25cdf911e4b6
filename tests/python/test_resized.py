"""argmax_resized and threshold_resized, beside NumPy code that stores the whole resized array."""

import re
import shutil
import subprocess
import sys

import dask.array as da
import ml_dtypes
import numpy as np
import pandas as pd
import pytest

import argpeak
from argpeak._cli import jobs, main
from manual import ROOT
from resizing import any_case, resized
from samples import assert_same_bits

MODES = {1: "linear", 2: "bilinear", 3: "trilinear"}
DTYPES = [np.float32, np.float64, np.float16, ml_dtypes.bfloat16, np.int8, np.uint16]


def inside(within, size):
    """Bools of the masks' shape that are true inside each object's rectangle."""
    edges = np.moveaxis(within, -1, 0)[(..., *[None] * len(size))]
    starts, stops = np.split(edges, 2)
    along_each_axis = zip(starts, np.indices(size), stops, strict=True)
    return np.all([(start <= i) & (i < stop) for start, i, stop in along_each_axis], 0)


@pytest.mark.parametrize("dtype", DTYPES)
def test_thresholds_have_the_formulas_bits(dtype, instruction_set):
    rng = np.random.default_rng(0)
    for _ in range(30):
        leading = [(), (3,), (2, 2)][rng.integers(3)]
        x, size, options = any_case(rng, dtype, leading)
        large = resized(x, size, **options)
        # A threshold that equals a resized value shows an error in that value's last bit.
        threshold = float(np.nan_to_num(rng.choice(large.ravel())))
        expected = large > threshold
        assert_same_bits(argpeak.threshold_resized(x, size, threshold, **options), expected)
        within = rng.uniform([[-0.5], [0.1]], [[0.8], [1.4]], (*leading, 2, len(size))) * size
        within = within.reshape(*leading, -1).round(rng.integers(2))
        found = argpeak.threshold_resized(x, size, threshold, within=within, **options)
        assert_same_bits(found, expected & inside(within, size))


def test_probabilities_follow_the_box():
    x, box = np.random.default_rng(2).standard_normal((5, 12, 9), np.float32), (1.5, 0, 10.25, 7.5)
    found = argpeak.argmax_resized(x, (40, 33), box=box, return_probabilities=True)
    assert_same_bits(found, argpeak.most_likely(resized(x, (40, 33), box), 0))


def test_corners_just_above_the_threshold_can_round_down_to_it():
    threshold = np.float32(0.7)
    x = np.full((4, 4), np.nextafter(threshold, np.float32(1)))
    expected = resized(x, (101, 103)) > threshold
    assert not expected.all()
    assert_same_bits(argpeak.threshold_resized(x, (101, 103), 0.7), expected)


def test_the_threshold_is_rounded_to_the_working_type():
    x = np.float32([0.1])  # As a float32, this is a little more than 0.1.
    assert not argpeak.threshold_resized(x, (1,), 0.1)[0]
    assert argpeak.threshold_resized(x.astype(np.float64), (1,), 0.1)[0]


def check_spelling(spell):
    """`spell` turns a list into the kind of array that a model might give."""
    x = np.random.default_rng(3).standard_normal((2, 6, 8), np.float32)
    size, box, within = [20, 30], [0.5, 1, 5.25, 8], [[2, 3.5, 15, 28], [0, 0, 9, 40]]
    large = resized(x, size, box)
    expected = (large > 0) & inside(np.array(within), size)
    for logits in x, spell(x.tolist()):
        found = argpeak.threshold_resized(logits, spell(size), box=spell(box), within=spell(within))
        assert_same_bits(found, expected)
        found = argpeak.argmax_resized(logits, spell(size), box=spell(box))
        assert (np.asarray(found) == large.argmax(0)).all()


@pytest.mark.parametrize("spell", [list, tuple, np.array])
def test_sizes_and_rectangles_may_be_sequences_or_arrays(spell):
    check_spelling(spell)


@pytest.mark.parametrize("requires_grad", [False, True])
def test_sizes_and_rectangles_may_be_tensors(torch, requires_grad):
    def tensor(numbers):
        made = torch.tensor(numbers)
        return made.requires_grad_(requires_grad and made.is_floating_point())

    check_spelling(tensor)


def test_sizes_and_rectangles_may_be_jax_arrays(jax):
    check_spelling(jax.numpy.array)


def test_rectangles_may_be_a_list_of_tensors(torch):
    within = [torch.tensor([0.0, 1, 1, 3], requires_grad=True), torch.tensor([0, 0, 1, 1])]
    found = argpeak.threshold_resized(torch.ones(2, 1, 1), (1, 4), within=within)
    assert found.tolist() == [[[False, True, True, False]], [[True, False, False, False]]]


@pytest.mark.parametrize("spell", [np.int16, np.float16, pd.DataFrame])
def test_rectangles_may_have_any_type_of_number(spell):
    found = argpeak.threshold_resized(np.ones((1, 1, 1)), (1, 4), within=spell([[0, 1, 1, 3]]))
    assert found.tolist() == [[[False, True, True, False]]]


def test_a_rectangle_may_be_empty_or_unbounded():
    within = [[2, 2], [3, 1], [-np.inf, np.inf], [0.5, 2.5], [9, 12]]
    out = np.ones((5, 4), bool)
    assert argpeak.threshold_resized(np.ones((5, 2)), (4,), within=within, out=out) is out
    assert out.tolist() == [[0] * 4, [0] * 4, [1] * 4, [0, 1, 1, 0], [0] * 4]


@pytest.mark.parametrize("within", [None, [], np.empty((0, 4))])
def test_no_objects_give_no_masks(within):
    found = argpeak.threshold_resized(np.empty((0, 8, 8), np.float32), (20, 30), within=within)
    assert (found.shape, found.dtype) == ((0, 20, 30), bool)


def test_no_objects_give_an_empty_tensor(torch):
    found = argpeak.threshold_resized(torch.empty(0, 8, 8), (20, 30), within=torch.empty(0, 4))
    assert (found.shape, found.dtype) == ((0, 20, 30), torch.bool)


@pytest.mark.parametrize("function", [argpeak.argmax_resized, argpeak.threshold_resized])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"box": (0, 0, 3)}, "box has 3 numbers, but must have 4"),
        ({"box": [[0, 0, 3, 3]]}, "box must have one axis"),
        ({"box": 3}, "box must be a sequence of numbers"),
        ({"box": (0, 2, 3, 2)}, "box goes from 2 to 2 along spatial axis 1"),
        ({"box": (3, 0, 1, 3)}, "box goes from 3 to 1 along spatial axis 0"),
        ({"box": (np.nan, 0, 3, 3)}, "box goes from nan to 3"),
        ({"box": (0, 0, np.inf, 3)}, "both must be finite"),
        ({"box": (0, 0, 3, 3), "align_corners": True}, "box.*align_corners"),
    ],
)
def test_a_bad_box(function, options, message):
    with pytest.raises(ValueError, match=message):
        function(np.ones((2, 3, 3)), (4, 4), **options)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"within": np.ones((2, 3))}, ValueError, r"shape \(2, 3\), but must have shape \(2, 4\)"),
        ({"within": [0, 0, 4, 4]}, ValueError, r"shape \(4,\), but must have shape \(2, 4\)"),
        ({"within": []}, ValueError, r"shape \(0,\), but must have shape \(2, 4\)"),
        ({"within": [[0, 0, 4, 4], [0, 0, 4]]}, ValueError, "within"),
        ({"within": [[0, 0, 4, 4], [0, np.nan, 4, 4]]}, ValueError, "NaN in rectangle 1"),
        ({"within": np.ones((2, 4), bool)}, TypeError, "within has dtype bool"),
        ({"within": np.ma.masked_equal(np.eye(2, 4), 1)}, ValueError, "missing elements"),
        ({"within": da.ones((2, 4))}, ValueError, "within is lazy"),
        ({"threshold": np.nan}, ValueError, "threshold is NaN"),
        ({"size": (4, 0)}, ValueError, "must be at least 1"),
        ({"x": np.ones(3)}, ValueError, "x needs at least 2 axes"),
        ({"x": np.ones((2, 0, 3))}, ValueError, "axis 1 must not be empty"),
        ({"x": np.ones((2, 3, 3), np.int32)}, TypeError, "integer of up to 16 bits"),
    ],
)
def test_bad_input_to_a_threshold_writes_nothing(options, error, message):
    out = np.zeros((2, 4, 4), bool)
    with pytest.raises(error, match=message):
        argpeak.threshold_resized(**{"x": np.ones((2, 3, 3)), "size": (4, 4)} | options, out=out)
    assert not out.any()


@pytest.mark.parametrize("align_corners", [False, True])
@pytest.mark.parametrize(
    ("shape", "size"),
    [((3, 5, 40), (133,)), ((2, 21, 17, 65), (70, 33)), ((1, 300, 5, 6, 7), (9, 20, 40))],
)
def test_it_is_pytorchs_apart_from_near_ties(torch, shape, size, align_corners):
    x = torch.from_numpy(np.random.default_rng(0).standard_normal(shape, np.float32))
    large = torch.nn.functional.interpolate(
        x, size, mode=MODES[len(size)], align_corners=align_corners
    )
    options = {"align_corners": align_corners, "return_probabilities": True}
    probabilities, indices = argpeak.argmax_resized(x, size, **options)
    assert (large.amax(1) - large.gather(1, indices[:, None])[:, 0]).max() < 1e-4
    torch.testing.assert_close(probabilities, large.softmax(1).amax(1), rtol=1e-4, atol=0)
    last = argpeak.argmax_resized(
        x.movedim(1, -1).contiguous(), size, layout="channels_last", **options
    )
    assert last.indices.equal(indices)
    assert last.probabilities.equal(probabilities)


def test_omitted_nans_weigh_nothing():
    x = np.float32([[0, np.nan], [np.nan, np.nan], [0, np.nan]])
    found = argpeak.argmax_resized(x, (2,), nan="omit", return_probabilities=True)
    assert (found.probabilities.tolist(), found.indices.tolist()) == ([0.5, 0], [0, -1])


@pytest.mark.skipif(not shutil.which("nvcc"), reason="it needs nvcc")
@pytest.mark.parametrize(("width", "kind"), [(2, "f32"), (8, "f64")])
def test_nvcc_may_fuse_no_multiplication(width, kind, tmp_path):
    settings = ["-DFAMILY=FAMILY_RESIZE", f"-DWIDTH={width}", "-DINT_BITS=32"]
    source = ROOT / "src/gpu/kernels/program.cl"
    subprocess.run(
        ["nvcc", "-x", "cu", "-ptx", *settings, "-o", tmp_path / "a", source], check=True
    )
    # Only a product without an explicit rounding may be fused later on.
    products = re.findall(r"\b(?:mul|fma|mad)\S*\.f\d\d", (tmp_path / "a").read_text())
    assert set(products) == {f"mul.rn.{kind}"}


@pytest.mark.parametrize(
    ("x", "size", "options", "error", "message"),
    [
        (np.ones((2, 3, 3)), (4, 0), {}, ValueError, r"size is \(4, 0\), but must be at least 1"),
        (np.ones((2, 3, 3)), 4, {}, ValueError, "ambiguous at rank 3"),
        (np.ones((2, 0, 3)), (4, 4), {}, ValueError, "axis 1 must not be empty"),
        (np.ones((0, 3, 3)), (4, 4), {}, ValueError, "axis 0 must not be empty"),
        (np.ones((3, 3)), (4, 4), {}, ValueError, "needs a channel axis"),
        (np.ones((257, 3)), (4,), {"index_dtype": np.uint8}, ValueError, "can reach 256"),
        (np.ones((2, 3), np.int32), (4,), {}, TypeError, "integer of up to 16 bits"),
        (np.ones((2, 3, 3)), (1 << 28, 1 << 28), {}, MemoryError, None),
        (np.ones((2, 3, 3)), (1 << 40, 1 << 40), {}, ValueError, "bytes"),
        (da.ones((2, 3)), (4,), {}, ValueError, "x is lazy"),
    ],
)
def test_bad_input(x, size, options, error, message):
    with pytest.raises(error, match=message):
        argpeak.argmax_resized(x, size, **options)


@pytest.mark.parametrize("flags", [[], ["--align-corners", "--layout", "channels_last"]])
@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ((4, 9, 8, 5), (31, 9, 6)),
        ((3, 50, 40), (7, 9)),
        ((2, 40, 3, 2, 3), (3, 4)),
        ((0, 2, 2), (3,)),
    ],
)
def test_the_command_works_in_slabs(shape, size, flags, tmp_path, monkeypatch):
    x = np.random.default_rng(0).standard_normal(shape).astype(">f4")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(jobs, "TILE_BYTES", 700)
    np.save("x.npy", x)
    words = ["argmax_resized", "x.npy", "--size", ",".join(map(str, size)), *flags]
    options = {"align_corners": True, "layout": "channels_last"} if flags else {}
    expected = argpeak.argmax_resized(x, size, return_probabilities=True, **options)
    pair = ["--return-probabilities", "-o", "p.npy", "-o", "i.npy"]
    main._run(main._parser().parse_args(words + pair))
    assert_same_bits(np.load("p.npy"), expected.probabilities)
    assert_same_bits(np.load("i.npy"), expected.indices)
    subprocess.run([sys.executable, "-m", "argpeak", *words, "-o", "mask.npy"], check=True)
    assert_same_bits(np.load("mask.npy"), expected.indices)


def test_one_channel_is_refused():
    with pytest.raises(ValueError, match=r"one channel.*threshold_resized"):
        argpeak.argmax_resized(np.ones((1, 1, 4, 4)), (8, 8), return_probabilities=True)


def test_a_size_may_be_a_tensor(torch):
    x = np.ones((1, 2, 4, 4))
    assert argpeak.argmax_resized(x, torch.tensor([8, 6])).shape == (1, 8, 6)
    assert argpeak.argmax_resized(x, torch.tensor([8])).shape == (1, 2, 8)
    assert argpeak.argmax_resized(x, torch.tensor(8)).shape == (1, 8, 8)
