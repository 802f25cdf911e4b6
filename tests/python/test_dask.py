"""Lazy reductions give the whole array's bits, however it is chunked."""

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


def random_call(rng, dtype):
    x = awkward(rng, dtype, rng.integers(1, 8, rng.integers(0, 4)))
    # Cuts may repeat, which makes empty chunks.
    chunks = [np.diff([0, *sorted(rng.integers(0, n + 1, rng.integers(4))), n]) for n in x.shape]
    name = rng.choice(NAMES)
    axes = tuple(rng.permutation(x.ndim)[: rng.integers(0, x.ndim + 1)].tolist())
    options = {
        "axis": None if rng.random() < 0.2 else axes,
        "keepdims": rng.random() < 0.3,
        "nan": rng.choice(["propagate", "omit"]),
        "ties": rng.choice(["first", "last"]),
    }
    if name in NAMES[:4]:
        options["return_indices"] = rng.random() < 0.6
    if name.startswith("arg"):
        options["index_dtype"] = [None, "uint16", "int32"][rng.integers(3)]
    if rng.random() < 0.4:
        options["where"] = any_mask(rng, x.shape)
    lazy = da.from_array(x, tuple(tuple(lengths.tolist()) for lengths in chunks))
    return getattr(argpeak, name), x, lazy, options


def check(rng, dtype):
    function, x, lazy, options = random_call(rng, dtype)
    expected, results = as_tuple(function(x, **options)), as_tuple(function(lazy, **options))
    assert [(r.shape, r.dtype) for r in results] == [(e.shape, e.dtype) for e in expected]
    assert_same_bits(dask.compute(*results), expected)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_chunking_changes_no_bit(dtype):
    rng = np.random.default_rng(DTYPES.index(dtype))
    for split_every in (2, 16):
        with dask.config.set(scheduler="sync", split_every=split_every):
            for _ in range(15):
                check(rng, dtype)


def test_ties_across_chunks_and_chunks_of_only_nan():
    x = da.from_array(np.array([[np.nan, np.nan, 5], [5, np.nan, 1]]), chunks=(2, 1))
    assert argpeak.argmax(x, nan="omit").compute() == 2
    assert argpeak.argmax(x, nan="omit", ties="last").compute() == 3
    assert argpeak.argmax(x.rechunk(1), axis=0, nan="omit").compute().tolist() == [1, -1, 0]


def test_two_worker_processes():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        rng = np.random.default_rng(0)
        for dtype in DTYPES[:-1] * 2:  # Dask cannot send float8_e5m2 between processes.
            check(rng, dtype)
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
        (lambda: argpeak.topk(x, 1), ValueError, r"x.compute\(\)"),
        (lambda: argpeak.max_pool(x, (2, 2)), ValueError, r"x.compute\(\)"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_masked_chunks_do_not_compete():
    x = da.ma.masked_greater(da.arange(6.0, chunks=2), 2)
    assert dask.compute(argpeak.max(x), argpeak.argmax(x)) == (2, 2)
