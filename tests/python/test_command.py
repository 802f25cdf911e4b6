"""The argpeak command, as a process, and its tiling."""

import os
import pty
import resource
import subprocess
import sys
import tracemalloc

import ml_dtypes
import numpy as np
import pytest

import argpeak
from argpeak._chunked import tiles
from argpeak._chunked.reduction import PiecewiseReduction
from argpeak._cli import jobs, main
from samples import assert_same_bits, awkward

COMMAND = [sys.executable, "-m", "argpeak"]
SCORES = np.random.default_rng(0).random((2, 3, 4), np.float32)


@pytest.fixture(autouse=True)
def _in_a_folder_with_scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("scores.npy", SCORES)


def run(arguments, **options):
    return subprocess.run([*COMMAND, *arguments.split()], capture_output=True, text=True, **options)


def plan(x, **request):
    defaults = {"nan": "propagate", "ties": "first", "device": None, "where": None, "out": None}
    return PiecewiseReduction.plan(defaults | request | {"x": x})


def limit(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


@pytest.mark.parametrize("closed", [[1], [2], [0, 1, 2]])
def test_closed_streams_do_not_matter_with_an_output(closed):
    def close():
        for number in closed:
            os.close(number)

    assert run("argmax scores.npy -o best.out", preexec_fn=close).returncode == 0
    assert np.load("best.out") == SCORES.argmax()
    assert run("argmax scores.npy", preexec_fn=close).returncode == (1 in closed)


def test_info_names_every_back_end():
    lines = dict(line.split(": ", 1) for line in run("info", check=True).stdout.splitlines())
    assert lines["version"] == argpeak.__version__
    assert lines["instruction set"].startswith(argpeak.get_instruction_set())
    assert int(lines["threads"]) == argpeak.get_num_threads()
    for backend in ("opencl", "cuda", "gl"):
        if f"{backend}:0" in argpeak.devices():
            assert lines[f"{backend}:0"]
        else:
            assert lines[backend].removeprefix("not usable: ")


@pytest.mark.parametrize("stored", [SCORES, np.asfortranarray(SCORES), SCORES.astype(">f4")])
def test_files_as_users_have_them(stored):
    np.save("stored.npy", stored)
    run("max stored.npy --axis 0,-1 --return-indices -o values.npy -o mask.npy", check=True)
    expected = argpeak.max(SCORES, (0, 2), return_indices=True)
    assert_same_bits((np.load("values.npy"), np.load("mask.npy")), expected)


def test_printing():
    assert run("argmax scores.npy").stdout == f"{SCORES.argmax()}\n"
    assert run("minmax scores.npy").stdout == f"min: {SCORES.min()!s}\nmax: {SCORES.max()!s}\n"


def test_a_full_standard_output():
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COMMAND, "max", "scores.npy"], stdout=full, stderr=subprocess.PIPE)
    assert done.stderr == b"argpeak: standard output: No space left on device\n"


def test_an_output_named_for_another_format():
    done = run("argmax scores.npy -o mask.csv", check=True)
    assert done.stderr == "argpeak: warning: mask.csv is a .npy file, whatever its name\n"
    assert np.load("mask.csv") == SCORES.argmax()


def test_an_empty_array_with_a_huge_axis():
    np.save("empty.npy", np.empty((2**58, 0), np.float32))
    small = {"preexec_fn": limit(resource.RLIMIT_DATA, 1 << 30), "check": True}
    assert run("argmax empty.npy --axis 0", **small).stdout == "[]\n"
    run("max empty.npy --axis 0 -o none.npy", **small)
    assert np.load("none.npy").shape == (0,)


def test_working_memory_is_bounded_where_the_result_is_large():
    x, out = np.zeros((2, 512, 1024), np.uint8), np.ones((1, 512, 1024), np.uint8)
    job = plan(x, axis=0, order="max", returns="indices", index_dtype="uint8")
    tracemalloc.start()
    tiles.reduce(x, None, job, [out], 1 << 20)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 20
    assert not out.any()


def test_tiles_change_no_bit(monkeypatch):
    rng = np.random.default_rng(0)
    for _ in range(150):
        monkeypatch.setattr(tiles, "RUN_BYTES", rng.integers(1, 50))
        monkeypatch.setattr(tiles, "RESULT_BYTES", rng.integers(0, 9))
        x = awkward(rng, np.dtype("float32"), rng.integers(1, 7, 3))
        x = x.T if rng.random() < 0.3 else x
        axes = tuple(rng.permutation(3)[: rng.integers(4)].tolist())
        nan, ties = rng.choice(["propagate", "omit"]), rng.choice(["first", "last"])
        expected = argpeak.min(x, axes, keepdims=True, return_indices=True, nan=nan, ties=ties)
        out = tuple(np.zeros_like(result) for result in expected)
        job = plan(x, axis=axes, order="min", returns="values_and_indices", nan=nan, ties=ties)
        shares = []
        tiles.reduce(x, None, job, out, rng.integers(4, 200), shares.append)
        assert_same_bits(out, expected)
        assert shares[-1] == 1


@pytest.mark.parametrize(
    ("flags", "over"),
    [
        ("", None),
        ("--blocks 3", argpeak.Blocks(3)),
        ("--rolling 2", argpeak.Rolling(2)),
        ("--labels labels.npy", argpeak.Labels([2, 0, -1, 2])),
    ],
)
def test_masks_and_sets(flags, over):
    where = SCORES[0] > 0.5
    np.save("where.npy", where)
    np.save("labels.npy", np.array([2, 0, -1, 2], ">i2"))
    outputs = "--return-indices -o values.npy -o at.npy"
    run(f"max scores.npy --axis -1 --where where.npy {flags} {outputs}", check=True)
    expected = argpeak.max(SCORES, -1, where=where, over=over, return_indices=True)
    assert_same_bits((np.load("values.npy"), np.load("at.npy")), expected)


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("topk -k 2 --axis 1 --order absmin", {"k": 2, "axis": 1, "order": "absmin"}),
        ("topk --k 0", {"k": 0}),
        ("local_maxima --axis 1,2 --threshold 0.5", {"axis": (1, 2), "threshold": 0.5}),
        ("local_minima --axis 2 --prominence 0.1 -k 1", {"axis": 2, "prominence": 0.1, "k": 1}),
        ("local_maxima --border 1 --distance 2", {"border": 1, "distance": 2}),
    ],
)
def test_topk_and_local_extrema(flags, options):
    run(f"{flags} scores.npy -o values.npy -o at.npy", check=True)
    expected = getattr(argpeak, flags.split()[0])(SCORES, **options)
    assert_same_bits((np.load("values.npy"), np.load("at.npy")), expected)


def test_an_integer_threshold_is_exact_and_results_are_named():
    np.save("large.npy", [2**60, 0, 2**60 + 1])
    done = run(f"local_maxima large.npy --threshold {2**60 + 1}", check=True)
    assert done.stdout == f"values: [{2**60 + 1}]\ncoordinates: [[2]]\n"


def test_sets_go_in_tiles_of_whole_lines(monkeypatch):
    monkeypatch.setattr(tiles, "PAGE_BYTES", 1)
    lines = list(tiles.whole_sets(SCORES, [1], 16))
    assert [SCORES[tile].shape for tile in lines] == [(1, 3, 1)] * 8


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--blocks 2", "--axis must name one"),
        ("--blocks 0 --axis 1", "at least 1"),
        ("--rolling 2 --axis 3", "out of bounds"),
        ("--where scores.npy", "must be bool"),
        ("--labels scores.npy --axis 0", "must hold integers"),
        ("--where out.npy", "different files"),
    ],
)
def test_bad_masks_and_sets_write_nothing(flags, message):
    done = run(f"argmax scores.npy {flags} -o out.npy")
    assert (done.returncode, message in done.stderr) == (1, True)
    assert os.listdir() == ["scores.npy"]


def test_a_file_larger_than_memory_with_a_progress_bar():
    sparse = np.lib.format.open_memmap("large.npy", "w+", np.int8, (1 << 30,))
    sparse[-5] = 1
    sparse.flush()
    ours, theirs = pty.openpty()
    done = subprocess.run(
        [*COMMAND, "argmax", "large.npy"],
        stdout=subprocess.PIPE,
        stderr=theirs,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        preexec_fn=limit(resource.RLIMIT_DATA, 1 << 29),
    )
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        assert b" 50%" in terminal.read(4096)
    assert int(done.stdout) == (1 << 30) - 5


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.npy", "missing.npy: No such file"),
        (".", "Is a directory"),
        ("cut.npy", "cut.npy is not a whole .npy file of numbers: it is truncated"),
        ("empty.npy", "empty.npy is not a whole .npy"),
        ("archive.npz", "archive.npz is not a whole .npy file of numbers: it is an .npz"),
        ("pickled.npy", "Python objects"),
        ("text.npy", "text.npy has dtype <U1; the supported types"),
        (
            "halves.npy",
            "halves.npy holds untyped 2-byte records, which is how NumPy saves bfloat16",
        ),
        ("scores.npy --axis 3", "axis"),
        ("scores.npy --device cuda:99", "cuda:99"),
        ("scores.npy --index-dtype float32", "index_dtype"),
        ("scores.npy -o second.npy", "-o once"),
        ("mask.npy", "different files"),
    ],
)
def test_a_failure_is_one_line_and_keeps_the_output(tmp_path, arguments, cause):
    (tmp_path / "cut.npy").write_bytes((tmp_path / "scores.npy").read_bytes()[:-1])
    (tmp_path / "empty.npy").touch()
    np.savez("archive.npz", SCORES)
    np.save("pickled.npy", np.array([{}]))
    np.save("halves.npy", SCORES.astype(ml_dtypes.bfloat16))
    np.save("text.npy", np.array(["a"]))
    np.save("mask.npy", [7])
    before = sorted(os.listdir())
    done = run(f"argmax {arguments} -o mask.npy")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert cause in done.stderr
    assert np.load("mask.npy").tolist() == [7]
    assert sorted(os.listdir()) == before


def test_a_failed_write_keeps_the_output():
    np.save("long.npy", np.zeros((10_000, 2)))
    np.save("mask.npy", [7])
    done = run(
        "argmax long.npy --axis 1 -o mask.npy", preexec_fn=limit(resource.RLIMIT_FSIZE, 4096)
    )
    assert (done.returncode, done.stderr) == (1, "argpeak: mask.npy: File too large\n")
    assert np.load("mask.npy").tolist() == [7]
    assert sorted(os.listdir()) == ["long.npy", "mask.npy", "scores.npy"]


@pytest.mark.parametrize(
    ("words", "call"),
    [
        (["topk", "-k", "3"], lambda x, **mask: argpeak.topk(x, 3, **mask)),
        (
            ["max", "--blocks", "7", "--return-indices"],
            lambda x, **mask: argpeak.max(x, over=argpeak.Blocks(7), return_indices=True, **mask),
        ),
    ],
)
def test_a_long_line_in_the_other_byte_order_is_swapped_in_pieces(
    words, call, tmp_path, monkeypatch
):
    rng = np.random.default_rng(0)
    x, where = rng.integers(0, 50, 3_000_000).astype(">i8"), rng.random(3_000_000) < 0.3
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(jobs, "TILE_BYTES", 1 << 20)
    np.save("x.npy", x)
    np.save("where.npy", where)
    options = main._parser().parse_args(
        [*words, "x.npy", "--where", "where.npy", "-o", "v.npy", "-o", "i.npy"]
    )
    main._run(options)  # Modules that are imported on first use would count towards the peak.
    tracemalloc.start()
    main._run(options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 2
    for name, expected in zip(("v.npy", "i.npy"), call(x, where=where), strict=True):
        assert np.array_equal(np.load(name), expected)


def run_in_small_tiles(arguments, monkeypatch):
    monkeypatch.setattr(jobs, "TILE_BYTES", 300)
    monkeypatch.setattr(tiles, "PAGE_BYTES", 1)
    main._run(main._parser().parse_args(arguments.split()))


@pytest.mark.parametrize("stored_as", ["<f4", ">f4"])
@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("median", {"q": 0.5}),
        ("median --axis 0 --keepdims", {"q": 0.5, "axis": 0, "keepdims": True}),
        ("median --axis 1 --blocks 4", {"q": 0.5, "axis": 1, "over": argpeak.Blocks(4)}),
        ("quantile -q 0.9,0.1 --axis 0,-1", {"q": [0.9, 0.1], "axis": (0, 2)}),
        (
            "quantile -q 0,1 --axis 0 --labels labels.npy",
            {"q": [0, 1], "axis": 0, "over": argpeak.Labels([2, 0, -1, 2, 2])},
        ),
        (
            "quantile -q 0.3 --axis 1 --method lower --return-indices --index-dtype int8 -o at.npy",
            {"q": 0.3, "axis": 1, "method": "lower", "return_indices": True, "index_dtype": "i1"},
        ),
    ],
)
def test_quantiles_in_tiles(flags, options, stored_as, monkeypatch):
    rng = np.random.default_rng(0)
    x, where = rng.random((5, 9, 11), np.float32), rng.random((9, 11)) < 0.8
    x[x < 0.1] = np.nan
    np.save("x.npy", x.astype(stored_as))
    np.save("where.npy", where)
    np.save("labels.npy", [2, 0, -1, 2, 2])
    name, _, rest = flags.partition(" ")
    run_in_small_tiles(f"{name} x.npy -o out.npy --where where.npy --nan omit {rest}", monkeypatch)
    found = tuple(np.load(path) for path in ("out.npy", "at.npy") if os.path.exists(path))
    assert_same_bits(found, argpeak.quantile(x, where=where, nan="omit", **options))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("quantile -q 99", "for a percentage, pass 0.99"),
        ("quantile -q 0.5 --return-indices -o at.npy", "no index"),
        ("median --blocks 2", "--axis must name one"),
        ("argmax_resized --size 4,4 --box 0,0,3", "box has 3 numbers"),
    ],
)
def test_a_bad_quantile_or_box_writes_nothing(arguments, cause):
    done = run(f"{arguments} scores.npy -o out.npy")
    assert (done.returncode, done.stderr.count("\n"), cause in done.stderr) == (1, 1, True)
    assert os.listdir() == ["scores.npy"]


def test_the_median_of_a_stack_larger_than_memory_with_a_progress_bar():
    stack = np.lib.format.open_memmap("stack.npy", "w+", ">i2", (64, 2048, 2048))
    stack[:40, -1, -1] = 7
    stack.flush()
    ours, theirs = pty.openpty()
    subprocess.run(
        [*COMMAND, "median", "stack.npy", "--axis", "0", "-o", "out.npy"],
        stderr=theirs,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=limit(resource.RLIMIT_DATA, stack.nbytes * 3 // 4),
        check=True,
    )
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        assert b" 50%" in terminal.read(4096)
    found = np.load("out.npy")
    assert found[-1, -1] == found.sum() == 7


@pytest.mark.parametrize(
    "box", ["0,0,20,6", "7.3,1,12.1,4.5", "-30,-2,55,9", "-9,0,-4,6", "25,0,31,6", "18.9,0,19,1"]
)
@pytest.mark.parametrize("rows", [3, 47])
def test_each_slab_reads_the_rows_that_the_box_needs(box, rows, monkeypatch):
    x = np.random.default_rng(0).random((2, 4, 20, 6), np.float32)
    np.save("x.npy", x)
    run_in_small_tiles(f"argmax_resized x.npy --size {rows},9 --box={box} -o out.npy", monkeypatch)
    assert_same_bits(
        np.load("out.npy"), argpeak.argmax_resized(x, (rows, 9), box=main.numbers(box))
    )
