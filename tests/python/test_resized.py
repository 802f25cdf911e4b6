"""argmax_resized from Python and the command. The C++ tests check its bits against the contract."""

import re
import shutil
import subprocess
import sys

import dask.array as da
import numpy as np
import pytest

import argpeak
from argpeak._cli import jobs, main
from manual import ROOT
from samples import assert_same_bits

MODES = {1: "linear", 2: "bilinear", 3: "trilinear"}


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


def test_ties_nan_and_infinities(device):
    x = np.float32([[0, 2, np.nan], [2, 0, -np.inf]])
    if device == "gl:0":
        with pytest.raises(RuntimeError, match="lacks argmax_resized"):
            argpeak.argmax_resized(x, (5,), device=device)
        return

    def mask(x, **rules):
        return argpeak.argmax_resized(x, (5,), align_corners=True, device=device, **rules).tolist()

    assert mask(x) == [1, 0, 0, 0, 0]
    assert mask(x, ties="last", nan="omit") == [1, 1, 0, 1, 1]
    assert mask(x[[0, 0]], nan="omit") == [0, 0, 0, -1, -1]


def test_omitted_nans_weigh_nothing():
    x = np.float32([[0, np.nan], [np.nan, np.nan], [0, np.nan]])
    found = argpeak.argmax_resized(x, (2,), nan="omit", return_probabilities=True)
    assert (found.probabilities.tolist(), found.indices.tolist()) == ([0.5, 0], [0, -1])


@pytest.mark.parametrize("device", ["opencl:0", "cuda:0"], indirect=True)
def test_a_device_refuses_probabilities(device):
    with pytest.raises(RuntimeError, match="lacks argmax_resized with probabilities"):
        argpeak.argmax_resized(np.ones((2, 2)), (3,), return_probabilities=True, device=device)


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
