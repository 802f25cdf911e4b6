"""Lazy reductions give the whole array's bits, however it is chunked."""

import itertools
import tracemalloc
from functools import partial

import dask
import dask.array as da
import numpy as np
import pytest
import xarray as xr
from distributed import Client, LocalCluster

import argpeak
from samples import DTYPES, any_mask, as_tuple, assert_same_bits, awkward

NAMES = ["max", "min", "absmax", "absmin", "argmax", "argmin", "argabsmax", "argabsmin"]
NAMES += ["minmax", "argminmax"]
KINDS = ["axes", "sets", "topk", "pool", "peaks"]


def random_over(rng, length):
    labels = rng.integers(-1, 4, length)
    return rng.choice(
        [
            argpeak.Blocks(rng.integers(1, 9)),
            argpeak.Offsets(np.sort(rng.integers(0, length + 1, rng.integers(1, 9)))),
            argpeak.Labels(
                np.sort(labels) if rng.random() < 0.5 else labels, rng.choice([None, 6])
            ),
            argpeak.Rolling(rng.integers(1, 7), rng.random() < 0.5),
            argpeak.Running(),
        ]
    )


def random_reduction(rng, shape, has_sets):
    name = rng.choice(NAMES)
    axes = tuple(rng.permutation(len(shape))[: rng.integers(0, len(shape) + 1)].tolist())
    options = {"axis": None if rng.random() < 0.2 else axes, "keepdims": rng.random() < 0.3}
    if has_sets:
        axis = rng.integers(len(shape))
        options |= {"axis": axis, "over": random_over(rng, shape[axis])}
    if name in NAMES[:4]:
        options["return_indices"] = rng.random() < 0.6
    return name, options


def random_topk(rng, shape):
    axis = rng.integers(len(shape))
    return "topk", {
        "k": rng.integers(shape[axis] + 1),
        "axis": axis,
        "order": rng.choice(NAMES[:4]),
    }


def random_windows(rng, shape, kind):
    layout = rng.choice(["channels_first", "channels_last"][: len(shape)])
    count = rng.integers(1, len(shape) + (layout == "channels_first"))
    options = {"layout": layout}
    if kind == "peaks":
        options |= {
            "window": 2 * rng.integers(0, 4, count) + 1,
            "per": rng.choice(["plane", "sample"]),
        }
        return "find_peaks", options | {
            "k": rng.choice([None, 0, 2]),
            "threshold": rng.choice([None, 1]),
        }
    options |= {
        "return_indices": rng.random() < 0.7,
        "index": rng.choice(["plane", "sample", "tensor"]),
    }
    if rng.random() < 0.25:
        return "adaptive_max_pool", options | {"output_size": rng.integers(1, 9, count)}
    padding = "same" if rng.random() < 0.3 else rng.integers(3, 6, (count, 2)).tolist()
    options |= {name: rng.integers(1, 4, count) for name in ("kernel", "stride", "dilation")}
    options |= {"padding": padding, "ceil_mode": rng.random() < 0.3}
    return rng.choice(["max_pool", "min_pool"]), options | (
        {"index": "window"} if rng.random() < 0.2 else {}
    )


def chunked(rng, x):
    """Cuts may repeat, which makes empty chunks."""
    cuts = [np.diff([0, *sorted(rng.integers(0, n + 1, rng.integers(5))), n]) for n in x.shape]
    return da.from_array(x, tuple(tuple(lengths.tolist()) for lengths in cuts))


def random_call(rng, dtype, kind):
    x = awkward(rng, dtype, rng.integers(1, 12, rng.integers(kind != "axes", 4)))
    if kind in ("pool", "peaks"):
        name, options = random_windows(rng, x.shape, kind)
    else:
        name, options = (
            random_topk(rng, x.shape)
            if kind == "topk"
            else random_reduction(rng, x.shape, kind == "sets")
        )
        options["where"] = any_mask(rng, x.shape) if rng.random() < 0.4 else None
    options["ties"] = rng.choice(["first", "last"])
    if kind != "peaks":
        options["nan"] = rng.choice(["propagate", "omit"])
        options["index_dtype"] = [None, "uint16", "int32"][rng.integers(3)]
    return getattr(argpeak, name), x, options


def check(rng, dtype, kind):
    function, x, options = random_call(rng, dtype, kind)
    expected = as_tuple(function(x, **options))
    if options.get("where") is not None and rng.random() < 0.5:
        options["where"] = chunked(rng, options["where"])
    results = as_tuple(function(chunked(rng, x), **options))
    assert [result.dtype for result in results] == [one.dtype for one in expected]
    assert kind == "peaks" or [result.shape for result in results] == [
        one.shape for one in expected
    ]
    assert_same_bits(dask.compute(*results), expected)


@pytest.mark.parametrize("kind", KINDS)
def test_chunking_changes_no_bit(kind):
    rng = np.random.default_rng(KINDS.index(kind))
    for split_every in (2, 16):
        with dask.config.set(scheduler="sync", split_every=split_every):
            for dtype in DTYPES * (10 if kind in ("axes", "sets") else 3):
                check(rng, dtype, kind)


def test_ties_across_chunks_and_chunks_of_only_nan():
    x = da.from_array(np.array([[np.nan, np.nan, 5], [5, np.nan, 1]]), chunks=(2, 1))
    assert argpeak.argmax(x, nan="omit").compute() == 2
    assert argpeak.argmax(x, nan="omit", ties="last").compute() == 3
    assert argpeak.argmax(x.rechunk(1), axis=0, nan="omit").compute().tolist() == [1, -1, 0]


def check_an_array_beyond_the_workers_memory():
    length = 400_000_000
    x = da.arange(length, chunks=2_000_000, dtype=np.int32)
    halves = argpeak.Offsets([0, length // 2, length])
    for lazy, expected in [
        (argpeak.topk(x, 2).indices, [length - 1, length - 2]),
        (argpeak.argmin(x, over=halves), [0, length // 2]),
        (argpeak.min(argpeak.max_pool(x, 3, 2), keepdims=True), [2]),
        (argpeak.max(argpeak.min(x, over=argpeak.Rolling(5)), keepdims=True), [length - 5]),
        (argpeak.find_peaks(x, 3).values, [length - 1]),
    ]:
        assert lazy.compute().tolist() == expected


def test_two_worker_processes():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit="600MB", **options) as cluster,
        Client(cluster) as client,
    ):
        rng = np.random.default_rng(0)
        # Dask cannot send float8_e5m2 between processes.
        for dtype, kind in zip(DTYPES[:-1] * 3, itertools.cycle(KINDS)):
            check(rng, dtype, kind)
        check_an_array_beyond_the_workers_memory()
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_nothing_is_read_before_compute_and_a_pair_reads_once():
    reads = []

    def read(block):
        reads.append(block.shape)
        return block

    x = da.arange(12, chunks=3).map_blocks(read, meta=np.empty(0, int))
    pair = argpeak.max(x, return_indices=True)
    assert not reads
    assert dask.compute(pair.values, pair.indices, scheduler="sync") == (11, 11)
    assert len(reads) == 4


def test_argminmax_makes_one_pass_over_a_chunk(monkeypatch):
    sizes, reduce = [], argpeak._native.reduce
    lazy = argpeak.argminmax(da.arange(100, chunks=50))
    monkeypatch.setattr(
        argpeak._native, "reduce", lambda own: sizes.append(own["x"].size) or reduce(own)
    )
    assert dask.compute(*lazy, scheduler="sync") == (0, 99)
    assert sizes.count(50) == 2


def test_different_calls_do_not_share_tasks():
    x = da.from_array(np.array([1, np.nan, 1]), chunks=1)
    rules = [{}, {"nan": "omit"}, {"nan": "omit", "ties": "last"}]
    assert dask.compute(*(argpeak.argmax(x, **rule) for rule in rules)) == (1, 0, 2)


def test_xarray_stays_lazy():
    x = xr.DataArray(da.arange(6, chunks=2).reshape(2, 3), dims=["day", "place"])
    labelled = x.reduce(argpeak.argmax, "day")
    assert (labelled.dims, labelled.values.tolist()) == (("place",), [1, 1, 1])
    assert isinstance(labelled.data, da.Array)
    assert isinstance(argpeak.argmax(x), da.Array)
    assert argpeak.argmax(x.compute()) == 5


def test_bad_calls_are_refused_at_once():
    x = da.zeros((300, 4), chunks=2)
    for call, error, message in [
        (lambda: argpeak.max(x, axis=2), np.exceptions.AxisError, "2"),
        (lambda: argpeak.max(x[:0], axis=0), ValueError, "length 0|empty"),
        (lambda: argpeak.argmax(x, axis=0, index_dtype="uint8"), ValueError, "uint8"),
        (lambda: argpeak.max(x.astype(complex)), TypeError, "complex"),
        (lambda: argpeak.max(x, out=np.empty(())), ValueError, "lazy"),
        (lambda: argpeak.argmax(x[x > 0]), ValueError, "compute_chunk_sizes"),
        (lambda: argpeak.topk(x, 5), ValueError, "k is 5"),
        (lambda: argpeak.max_pool(x, (2, 5)), ValueError, "5"),
        (lambda: argpeak.find_peaks(x, (2, 2)), ValueError, "odd"),
        (lambda: argpeak.max(x, over=argpeak.Running()), ValueError, "one axis"),
        (lambda: argpeak.max(x, 1, over=argpeak.Offsets([0, 5])), ValueError, "bounds"),
        (lambda: argpeak.max(x, where=[True] * 3), ValueError, "does not broadcast"),
        (lambda: argpeak.local_maxima(x), ValueError, r"x.compute\(\)"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_masked_chunks_do_not_compete():
    x = da.ma.masked_greater(da.arange(6.0, chunks=2), 2)
    assert dask.compute(argpeak.max(x), argpeak.argmax(x)) == (2, 2)


def test_topk_of_an_empty_axis():
    values, indices = da.compute(*argpeak.topk(da.zeros((4, 0), chunks=2), 0))
    assert values.shape == indices.shape == (4, 0)


def test_chunks_are_taken_as_they_turn_out():
    values = np.array([2, 7, 3, 5, 1, 4]) / 8
    x = da.from_array(values * 8, 2).map_blocks(lambda block: block / 8, dtype="i2")
    forms = [argpeak.Blocks(2), argpeak.Blocks(3), argpeak.Labels([0, 1] * 3), argpeak.Running()]
    for call in (
        argpeak.minmax,
        *[partial(argpeak.absmax, over=over, return_indices=True) for over in forms],
        partial(argpeak.topk, k=3),
        partial(argpeak.max_pool, kernel=3, stride=1),
        partial(argpeak.find_peaks, window=3),
    ):
        assert_same_bits(da.compute(*as_tuple(call(x))), call(values))


def test_chunks_of_several_types():
    def lazy(*chunks):
        return da.concatenate([da.from_delayed(dask.delayed(c), (1,), "i2") for c in chunks])

    x = lazy(np.int16([2]), np.array([2.5]))
    assert argpeak.max(x).compute() == 2.5
    assert argpeak.max(x, over=argpeak.Labels([0, 1])).compute().tolist() == [2, 2.5]
    with pytest.raises(ValueError, match="round to float64"):
        argpeak.argmax(lazy(np.array([2.0**60]), np.array([2**60 + 1]))).compute()


def test_a_mask_of_unknown_length():
    whole = da.from_array(np.arange(12).reshape(6, 2), 2)
    x = whole[whole[:, 0] > 2]
    assert argpeak.argmin(x, 1, where=x > 8).compute().tolist() == [-1, -1, 1, 0]
    assert argpeak.topk(x, 1, where=x > 8).indices.compute().ravel().tolist() == [-1, -1, 1, 1]
    assert argpeak.argmax(x, 1, where=[True, False]).compute().tolist() == [0] * 4
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        argpeak.argmax(x, 1, where=np.ones((4, 2), bool))


@pytest.mark.parametrize(
    "over", [argpeak.Rolling(2), argpeak.Running(), argpeak.Blocks(2), argpeak.Offsets([0, 0])]
)
@pytest.mark.parametrize("axis", [0, 1])
def test_sets_of_an_empty_array_of_several_chunks(over, axis):
    x = da.zeros((0, 3), chunks=((0, 0), (2, 1)))
    expected = argpeak.argmax(np.zeros((0, 3)), axis, over=over)
    assert_same_bits(argpeak.argmax(x, axis, over=over, where=x > 0).compute(), expected)


def test_days_of_the_year_take_a_few_results_of_memory():
    x = np.random.default_rng(0).integers(0, 99, (4 * 365, 3, 2001), np.uint8)
    days, where = argpeak.Labels(np.arange(len(x)) % 365), x[0] > 5
    lazy = argpeak.argmax(da.from_array(x, (365, 2, -1), name=False), 0, over=days, where=where)
    tracemalloc.start()
    found = lazy.compute(scheduler="synchronous")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    np.testing.assert_array_equal(found, argpeak.argmax(x, 0, over=days, where=where))
    assert peak < 4 * found.nbytes


def random_chunks(rng, array):
    cuts = [np.unique([0, *rng.integers(0, length + 1, 2), length]) for length in array.shape]
    return da.from_array(array, tuple(tuple(np.diff(own).tolist()) for own in cuts))


@pytest.mark.parametrize("chunk_size", ["128MiB", 64])
def test_quantiles_have_the_whole_arrays_bits(chunk_size):
    rng = np.random.default_rng(0)
    for _ in range(60):
        x = awkward(rng, DTYPES[rng.integers(len(DTYPES))], rng.integers(1, 9, rng.integers(1, 4)))
        axes = tuple(rng.permutation(x.ndim)[: rng.integers(0, 3)].tolist())
        method = rng.choice(["linear", "nearest"])
        options = {
            "q": [0.5, [0.8], [1, 0.3, 0.5]][rng.integers(3)],
            "axis": axes,
            "method": method,
            "keepdims": rng.random() < 0.3,
            "return_indices": method == "nearest",
            "index_dtype": np.int16,
            "nan": rng.choice(["omit", "propagate"]),
            "ties": rng.choice(["first", "last"]),
        }
        over = random_over(rng, x.shape[axes[0]]) if len(axes) == 1 else None
        if not isinstance(over, argpeak.Rolling | argpeak.Running):
            options["over"] = over
        where = any_mask(rng, x.shape) if rng.random() < 0.5 else None
        lazy_where = random_chunks(rng, where) if np.ndim(where) else where
        with dask.config.set({"array.chunk-size": chunk_size}):
            lazy = as_tuple(argpeak.quantile(random_chunks(rng, x), where=lazy_where, **options))
        expected = as_tuple(argpeak.quantile(x, where=where, **options))
        assert [(a.shape, a.dtype) for a in lazy] == [(a.shape, a.dtype) for a in expected]
        assert_same_bits(dask.compute(*lazy, scheduler="sync"), expected)


def test_medians_of_masked_empty_and_filtered_arrays():
    x = np.arange(24.0).reshape(6, 4)
    lazy = da.from_array(x, 2)
    assert argpeak.median(da.ma.masked_less(lazy, 8), 0).compute().tolist() == [14, 15, 16, 17]
    assert argpeak.median(lazy[lazy[:, 0] > 12], 1).compute().tolist() == [17.5, 21.5]
    assert argpeak.quantile(lazy[:0], [0, 1], 1).compute().shape == (2, 0)


@pytest.mark.parametrize("has_mask", [False, True])
def test_the_median_of_a_stack_with_a_chunk_for_each_frame_has_bounded_memory(has_mask):
    def frame(number):
        return np.arange(512 * 256.0).reshape(512, 256) + number

    stack = da.stack(
        [da.from_delayed(dask.delayed(frame)(i), (512, 256), float) for i in range(33)]
    )
    with dask.config.set({"array.chunk-size": "256KiB"}):
        lazy = argpeak.median(stack, 0, where=stack >= 0 if has_mask else None)
    tracemalloc.start()
    found = lazy.compute(scheduler="threads", num_workers=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < stack.nbytes * 0.6
    assert_same_bits(found, frame(16))


def test_passes_repeat_a_graph_with_shared_tasks_and_masks():
    x = np.random.default_rng(0).integers(0, 99, (40, 7, 9)).astype(float)
    lazy = da.from_array(x, (1, 4, 9))
    anomalies = da.ma.masked_less(lazy - lazy.min(0), 5)
    with dask.config.set({"array.chunk-size": 200}):
        found = argpeak.median(anomalies, 0)
    assert any("argpeak-strips" in name for name in found.dask.layers)
    expected = np.ma.median(np.ma.masked_less(x - x.min(0), 5), 0)
    assert_same_bits(found.compute(), expected)


def test_a_set_that_cannot_fit_is_refused_but_its_blocks_are_not():
    x = da.zeros(1 << 30, chunks=1 << 24)
    with pytest.raises(ValueError, match=r"whole set.*8.00 GiB.*2.00 GiB.*array.chunk-size"):
        argpeak.median(x)
    assert argpeak.median(x, over=argpeak.Blocks(1000)).npartitions == x.npartitions
    with dask.config.set({"array.chunk-size": "1GiB"}):
        assert argpeak.median(x).shape == ()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"q": 50}, "percentage"),
        ({"return_indices": True}, "no index"),
        ({"over": argpeak.Rolling(2)}, "Blocks, Offsets"),
        ({"over": argpeak.Labels([0, 1])}, "labels"),
        ({"method": "lower", "return_indices": True, "index_dtype": "int8"}, "index_dtype"),
    ],
)
def test_a_bad_lazy_quantile_is_refused_at_the_call(options, words):
    with pytest.raises(ValueError, match=words):
        argpeak.quantile(da.zeros(300, chunks=7), **{"q": 0.5} | options)
