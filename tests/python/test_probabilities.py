"""most_likely, log_probabilities and sample, against float64 arithmetic on sorted rows."""

import dask.array as da
import ml_dtypes
import numpy as np
import pandas as pd
import pint
import polars as pl
import pyarrow as pa
import pytest
import scipy.special
import xarray as xr

import argpeak
from samples import assert_same_bits, scattered

FLOATS = [np.float16, ml_dtypes.bfloat16, np.float32, np.float64]
ERROR = 2e-5


def any_row(rng, n):
    zipf = -rng.uniform(1, 2.6) * np.log(rng.permutation(n) + 1.0)
    kinds = [zipf, np.sort(zipf), rng.normal(0, 0.01, n), rng.integers(-2, 3, n), np.zeros(n)]
    kinds.append(np.where(rng.random(n) < 0.9, -np.inf, zipf))
    row = kinds[rng.integers(len(kinds))] + rng.normal(0, 10)
    return np.where(np.isinf(row).all(), 0.0, row)


def possible_draws(row, u, temperature, top_k=None, top_p=None, min_p=None):
    """Every index that an error of ERROR in a share could give."""
    order = np.argsort(-row, kind="stable")[:top_k]
    weights = np.exp((row[order] - row.max()) / temperature)
    running, places = weights.cumsum(), []
    for error in -ERROR, ERROR:
        kept = min(np.searchsorted(running, ((top_p or 2) + error) * running[-1]), len(order) - 1)
        kept = min(kept, (weights >= min((min_p or 0) * (1 - error), 1)).sum() - 1)
        places.append(min(np.searchsorted(running, (u + error) * running[kept], "right"), kept))
    return [i for i in order[places[0] : places[1] + 1] if row[i] > -np.inf]


@pytest.mark.parametrize("dtype", FLOATS)
def test_draws_follow_the_sorted_rule(dtype, instruction_set):
    rng = np.random.default_rng(0)
    for _ in range(120):
        n = int(rng.choice([1, 2, 21, 130, 1000, 20_000]))
        x, uniform = np.stack([any_row(rng, n) for _ in range(3)]).astype(dtype), rng.random(3)
        choices = {
            "temperature": [1, 0.3, 0.7, 2, 100],
            "top_k": [None, None, 1, 2, 50, 3000],
            "top_p": [None, 0.1, 0.9, 0.9999, 1],
            "min_p": [None, None, 0.001, 0.3],
        }
        rule = {name: values[rng.integers(len(values))] for name, values in choices.items()}
        drawn = argpeak.sample(x, uniform=uniform, **rule)
        for row, u, index in zip(x.astype(float), uniform, drawn, strict=True):
            assert index in possible_draws(row, u, **rule), (n, rule)


def test_equal_logits_give_exact_cuts():
    def draws(**rule):
        uniform = [0, 0.25, 0.5, np.nextafter(1, 0)]
        return argpeak.sample(np.zeros((4, 8)), uniform=uniform, **rule).tolist()

    assert draws() == draws(min_p=1) == draws(top_p=1) == draws(top_k=99) == [0, 2, 4, 7]
    assert draws(top_p=0.5) == draws(top_k=4) == [0, 1, 2, 3]
    assert draws(top_k=4, top_p=0.5) == [0, 0, 1, 1]
    assert draws(top_k=0) == draws(top_k=-1) == [0, 2, 4, 7]
    assert draws(temperature=0) == draws(top_p=1e-300) == draws(top_p=0) == [0, 0, 0, 0]
    assert draws(where=np.arange(8) % 4 == 1) == [1, 1, 5, 5]


def test_the_distribution_with_its_tail():
    count = 400_000
    logits = np.float32(-2 * np.log(np.random.default_rng(1).permutation(300) + 1))
    chances = np.exp(logits.astype(float)) / np.exp(logits.astype(float)).sum()
    drawn = argpeak.sample(np.broadcast_to(logits, (count, 300)), rng=2)
    found, expected = np.bincount(drawn, minlength=300), chances * count
    assert ((found - expected) ** 2 / expected).sum() < 299 + 4 * np.sqrt(2 * 299)
    tail = expected < 10
    assert abs(found[tail].sum() - expected[tail].sum()) < 4 * np.sqrt(expected[tail].sum())


def test_a_long_faint_tail_keeps_its_share():
    x = np.full(30_000_000, -28.2, np.float32)
    x[5] = 0
    assert argpeak.most_likely(x).probabilities == pytest.approx(1 - 3e7 * np.exp(-28.2), abs=1e-6)
    assert argpeak.sample(x, uniform=1 - 1e-5) != 5
    assert argpeak.most_likely(np.broadcast_to(np.float32(3), 1 << 24)) == (2**-24, 0)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(3, 40_000), (50, 21), (700, 9)])
def test_a_sets_bits_depend_on_nothing_else(dtype, shape):
    rng = np.random.default_rng(3)
    x = np.stack([any_row(rng, shape[1]) for _ in range(shape[0])]).astype(dtype)
    uniform = rng.random(shape[0])

    def results(logits, axis, rows=...):
        return [
            *(one.T if axis == 0 else one for one in argpeak.most_likely(logits, axis, k=3)),
            *argpeak.most_likely(logits, axis, log=True, temperature=0.6),
            argpeak.sample(logits, axis, top_p=0.95, uniform=uniform[rows]),
        ]

    expected = results(x, 1)
    for name in argpeak.instruction_sets():
        argpeak.set_instruction_set(name)
        argpeak.set_num_threads(int(rng.integers(1, 4)))
        for found in results(x.T.copy(), 0), results(np.repeat(x, 2, 1)[:, ::2], 1):
            for one, wanted in zip(found, expected, strict=True):
                assert_same_bits(one, wanted)
        for one, wanted in zip(results(x[2], -1, 2), expected, strict=True):
            assert_same_bits(one, wanted[2])


def test_sets_without_a_softmax():
    x = np.float32([[0, np.nan, 5], [1, np.inf, 2], [-np.inf] * 3, [1, 2, 3], [np.nan, 4, 4]])
    where = np.array([[1, 1, 1], [1, 1, 1], [0, 1, 1], [0, 0, 0], [0, 1, 1]], bool)
    for found in (
        argpeak.most_likely(x, where=where),
        argpeak.most_likely(np.ma.array(x, mask=~where)),
    ):
        np.testing.assert_equal(found.probabilities, [np.nan, np.nan, np.nan, 0, 0.5])
        assert found.indices.tolist() == [1, 1, 1, -1, 1]
    logs, indices = argpeak.most_likely(x[4], k=3, log=True, where=where[4], ties="last")
    assert (logs.tolist(), indices.tolist()) == (
        [np.float32(np.log(0.5))] * 2 + [-np.inf],
        [2, 1, -1],
    )
    assert argpeak.most_likely(x[3:, 1:], temperature=0).probabilities.tolist() == [1, 0.5]
    assert argpeak.most_likely(x[:0]).indices.shape == argpeak.sample(x[:0]).shape == (0,)
    assert argpeak.most_likely(x, k=0).probabilities.shape == (5, 0)


@pytest.mark.parametrize(
    ("row", "problem"), [(np.nan, "NaN"), (np.inf, r"\+inf"), (-np.inf, "nothing above -inf")]
)
def test_a_row_without_a_draw_is_named_and_nothing_is_written(row, problem):
    x, out = np.zeros((3, 50, 4), np.float32), np.full((3, 4), 7)
    x[1:, :, 2:] = row
    with pytest.raises(ValueError, match=rf"logits\[1, :, 2\] has {problem}"):
        argpeak.sample(np.asfortranarray(x), 1, top_k=1, out=out)
    assert (out == 7).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"temperature": -1}, "temperature is -1, but must be 0 or more"),
        ({"temperature": np.nan}, "temperature is nan"),
        ({"temperature": "hot"}, "temperature must be one number"),
        ({"top_p": -0.1}, "top_p is -0.1, but must be from 0 to 1"),
        ({"top_p": 1.5}, "top_p is 1.5"),
        ({"top_k": -2}, "top_k is -2, but must be a whole number from 1 up, or 0 or -1"),
        ({"top_k": 2.5}, "top_k is 2.5, but must be a whole number"),
        ({"temperature": [1, -1]}, r"temperature\[1\] is -1, but must be 0 or more"),
        ({"temperature": np.float32([np.nan, 1])}, r"temperature\[0\] is nan"),
        ({"top_k": [5, -2]}, r"top_k\[1\] is -2"),
        ({"top_p": [1.5, 0.5]}, r"top_p\[0\] is 1.5"),
        ({"min_p": [0, 2]}, r"min_p\[1\] is 2"),
        ({"top_p": [0.5] * 3}, r"top_p has shape \(3,\), .* each row of logits: shape \(2,\)"),
        ({"top_k": np.ones((2, 3), int)}, r"top_k has shape \(2, 3\)"),
        ({"top_k": pa.array([1, None])}, "top_k has missing elements"),
        ({"top_k": da.ones(2)}, "top_k is lazy"),
        ({"min_p": 2}, "min_p is 2"),
        ({"uniform": [0.5, 1.0]}, "uniform has 1 at position 1"),
        ({"uniform": np.array([np.nan, 0])}, "uniform has nan at position 0"),
        ({"uniform": 0.5}, r"uniform has shape \(\), but must have the result's, \(2,\)"),
        ({"uniform": [0.1, 0.2], "rng": 0}, "rng and uniform are both given"),
        ({"rng": "seed"}, "rng is 'seed', but must be"),
        ({"where": np.zeros(3, bool)}, r"logits\[0, :\] has nothing above -inf that where allows"),
    ],
)
def test_bad_options(options, message):
    out = np.full(2, 7)
    with pytest.raises(ValueError, match=message):
        argpeak.sample(np.zeros((2, 3)), out=out, **options)
    assert (out == 7).all()


def log_probabilities(logits, **options):
    """Those of the first token of each row."""
    return argpeak.log_probabilities(logits, np.zeros(logits.shape[:-1], int), **options)


@pytest.mark.parametrize("function", [argpeak.sample, argpeak.most_likely, log_probabilities])
def test_bad_logits(function):
    for x in np.arange(3), np.zeros(3, np.uint32), np.zeros(3, "M8[s]"):
        with pytest.raises(TypeError, match="logits has dtype"):
            function(x)
    for x, message in (
        (np.zeros((2, 0)), "must not be empty"),
        (da.zeros(3), "logits is lazy"),
        (pint.Quantity(np.zeros(3), "m"), "has the unit meter"),
    ):
        with pytest.raises(ValueError, match=message):
            function(x)


@pytest.mark.parametrize("device", ["opencl:0"], indirect=True)
@pytest.mark.parametrize("function", [argpeak.sample, argpeak.most_likely])
def test_a_device_is_refused(function, device):
    x = np.zeros(3, np.float32)
    for call in lambda: function(x, device=device), lambda: function(argpeak.to_device(x, device)):
        with pytest.raises(RuntimeError, match=function.__name__):
            call()


def test_seeds():
    x = np.zeros((20, 1000))
    expected = argpeak.sample(x, uniform=np.random.default_rng(5).random(20))
    generator = np.random.default_rng(5)
    for rng in 5, generator:
        assert (argpeak.sample(x.tolist(), rng=rng) == expected).all()
    assert (argpeak.sample(x, rng=generator) != expected).any()
    assert (argpeak.sample(x) != argpeak.sample(x)).any()


@pytest.mark.parametrize(
    "rng",
    [[1, 2, 3], (1, 2, 3), [1], np.arange(3), range(3), np.random.default_rng(0).spawn(3)],
)
def test_a_seed_for_each_set_is_refused(rng):
    with pytest.raises(ValueError, match=r"rng is .*one seed.*pass uniform"):
        argpeak.sample(np.zeros((3, 5)), rng=rng)


def test_pytorchs_seeds_for_each_set_are_refused(torch):
    for rng in torch.arange(3), [torch.Generator()] * 3:
        with pytest.raises(ValueError, match="pass uniform"):
            argpeak.sample(torch.zeros(3, 5), rng=rng)


def test_tensors_follow_pytorchs_generator(torch):
    x = torch.zeros(20, 1000, dtype=torch.bfloat16)
    expected = argpeak.sample(x, rng=torch.Generator().manual_seed(1))
    for logits in x, x.clone().requires_grad_():
        torch.manual_seed(1)
        assert torch.equal(argpeak.sample(logits), expected)
    with pytest.raises(ValueError, match="requires grad"):
        argpeak.most_likely(x.requires_grad_())


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_a_set_of_minus_infinity_has_a_winner_but_no_probability(dtype):
    x = np.array([5, -np.inf, -np.inf], dtype)
    np.testing.assert_equal(tuple(argpeak.most_likely(x[1:])), (np.nan, 0))
    np.testing.assert_equal(tuple(argpeak.most_likely(x, where=x < 0, log=True)), (np.nan, 1))


SERVER_SETTINGS = {
    "temperature": [0, 0.3, 0.7, 1, 2],
    "top_k": [0, -1, 1, 5, 50, 10**6],
    "top_p": [0, 0.5, 0.9, 1, 1],
    "min_p": [0, 0, 0.01, 0.3],
}


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(24, 3000), (4, 30, 21)])
def test_each_row_gets_the_token_that_it_would_get_alone(dtype, shape):
    rng, rows = np.random.default_rng(4), shape[:-1]
    x = np.reshape([any_row(rng, shape[-1]) for _ in np.ndindex(rows)], shape).astype(dtype)
    settings = {name: rng.choice(values, rows) for name, values in SERVER_SETTINGS.items()}
    settings["uniform"] = rng.random(rows)
    alone = [
        argpeak.sample(x[row], **{name: values[row].item() for name, values in settings.items()})
        for row in np.ndindex(rows)
    ]
    assert argpeak.sample(x, **settings).ravel().tolist() == alone
    strided = {name: scattered(rng, values) for name, values in settings.items()}
    assert argpeak.sample(np.moveaxis(x, -1, 0).copy(), 0, **strided).ravel().tolist() == alone
    is_greedy = settings["temperature"] == 0
    assert (np.reshape(alone, rows) == x.argmax(-1))[is_greedy].all()


def test_a_setting_broadcasts_to_the_rows():
    def draws(top_k):
        return argpeak.sample(np.zeros((2, 3, 8)), top_k=top_k, uniform=np.full((2, 3), 0.99))

    assert draws([1, 2, 3]).tolist() == [[0, 1, 2], [0, 1, 2]]
    assert draws([[4], [5]]).tolist() == [[3, 3, 3], [4, 4, 4]]
    with pytest.raises(ValueError, match=r"top_k\[1, 0\] is -5"):
        draws([[4], [-5]])


def check_settings(spell, logits):
    """`logits` has two rows of eight zeros, and `spell` turns a list into some kind of array."""
    settings = {"temperature": spell([0.0, 1.0]), "top_k": spell([8, 6]), "top_p": spell([1, 0.5])}
    assert argpeak.sample(logits, uniform=[0.99, 0.99], **settings).tolist() == [0, 2]


@pytest.mark.parametrize("spell", [list, tuple, np.array, np.float16, pd.Series, pa.array])
def test_settings_may_be_any_kind_of_array(spell):
    check_settings(spell, np.zeros((2, 8)))


def test_settings_may_be_tensors(torch):
    def with_gradient(numbers):
        return torch.tensor(numbers, dtype=torch.bfloat16, requires_grad=True)

    for logits in np.zeros((2, 8)), torch.zeros(2, 8):
        check_settings(torch.tensor, logits)
        check_settings(with_gradient, logits)
        found = argpeak.sample(logits, top_k=with_gradient(3), uniform=[0.99, 0.99])
        assert found.tolist() == [2, 2]


def test_none_in_a_list_leaves_a_rows_setting_out():
    settings = {"top_k": [None, 4, None], "top_p": [None, None, 0.25], "min_p": [None] * 3}
    found = argpeak.sample(np.zeros((3, 8)), uniform=[0.99] * 3, **settings)
    assert found.tolist() == [7, 3, 1]


def test_settings_are_matched_with_the_rows_by_name():
    x = xr.DataArray(np.zeros((2, 3, 8)), dims=("request", "step", "token"))
    top_k = xr.DataArray([4, 5], dims="request")
    found = argpeak.sample(x, top_k=top_k, uniform=np.full((2, 3), 0.99))
    assert found.tolist() == [[3, 3, 3], [4, 4, 4]]
    table = pd.DataFrame(np.zeros((2, 8)), index=["a", "b"])
    with pytest.raises(ValueError, match=r"top_k and .* different indexes"):
        argpeak.sample(table, top_k=pd.Series({"b": 1, "a": 2}))


def test_probabilities_take_a_temperature_for_each_row():
    x, temperatures = np.random.default_rng(5).standard_normal((3, 200)), [0, 0.5, 3]
    tokens = np.array([[0, 1, 2]] * 3)
    for function in (
        lambda rows, **options: argpeak.most_likely(x[rows], **options).probabilities,
        lambda rows, **options: argpeak.most_likely(x[rows], k=3, **options).probabilities,
        lambda rows, **options: argpeak.log_probabilities(x[rows], tokens[rows], **options),
    ):
        alone = np.array([function(i, temperature=one) for i, one in enumerate(temperatures)])
        assert_same_bits(function(..., temperature=temperatures), alone)
        with pytest.raises(ValueError, match=r"temperature\[2\] is -3"):
            function(..., temperature=[1, 1, -3])


@pytest.mark.parametrize("temperature", [0, 1])
def test_without_the_check_a_bad_row_gives_minus_one(temperature):
    x = np.float32([[0, 50], [0, np.nan], [np.inf, 0], [-np.inf, -np.inf], [1, 2], [50, 0]])
    where = np.arange(6)[:, None] != 4
    found = argpeak.sample(x, temperature=temperature, where=where, check=False)
    assert found.tolist() == [1, -1, -1, -1, -1, 0]
    logs = argpeak.log_probabilities(x, found, where=where)
    assert logs.tolist() == [0, -np.inf, -np.inf, -np.inf, -np.inf, 0]


def test_without_the_check_the_index_type_needs_room_for_minus_one():
    x = np.arange(256.0)
    assert argpeak.sample(x, temperature=0, index_dtype=np.uint8) == 255
    with pytest.raises(ValueError, match="uint8"):
        argpeak.sample(x, index_dtype=np.uint8, check=False)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("length", [1, 21, 5000])
def test_log_probabilities_and_ranks_follow_the_sorted_row(dtype, length, instruction_set):
    rng = np.random.default_rng(6)
    x = np.stack([any_row(rng, length) for _ in range(20)]).astype(dtype)
    ranks = rng.integers(length, size=(20, 4))
    order = np.argsort(-x.astype(float), kind="stable")
    tokens = np.take_along_axis(order, ranks, 1)
    found = argpeak.log_probabilities(x, tokens, temperature=0.7, return_ranks=True)
    assert_same_bits(found.ranks, ranks)
    exact = scipy.special.log_softmax(x.astype(float) / 0.7, 1)
    np.testing.assert_allclose(found.values, np.take_along_axis(exact, tokens, 1), 1e-6, ERROR)
    all_sorted = argpeak.most_likely(x, k=length, temperature=0.7, log=True).probabilities
    assert_same_bits(found.values, np.take_along_axis(all_sorted, ranks, 1))
    down_columns = argpeak.log_probabilities(x.T.copy(), tokens.T, 0, temperature=0.7)
    assert_same_bits(down_columns.T, found.values)
    assert_same_bits(
        argpeak.log_probabilities(x, tokens[:, 0], temperature=0.7), found.values[:, 0]
    )


@pytest.mark.parametrize("count", [1, 4])
def test_indices_are_matched_with_the_rows_by_name(count):
    rng = np.random.default_rng(8)
    x, tokens = rng.standard_normal((3, 8)), rng.integers(8, size=(3, count))
    expected = argpeak.log_probabilities(x, tokens)
    named = xr.DataArray(x, {"token": range(8)}, ("step", "token"))
    for dim in "token", "choice":
        found = argpeak.log_probabilities(named, xr.DataArray(tokens.T, dims=(dim, "step")))
        assert_same_bits(found, expected)
    assert_same_bits(argpeak.log_probabilities(pd.DataFrame(x), pd.DataFrame(tokens)), expected)
    with pytest.raises(ValueError, match="different indexes along axis 0"):
        argpeak.log_probabilities(pd.DataFrame(x), pd.DataFrame(tokens)[::-1])


def test_a_hidden_or_absent_token_has_no_probability_and_no_rank():
    x, where = np.float32([9, 2, 2, -np.inf]), np.array([False, True, True, True])
    for logits, options in (x, {"where": where}), (np.ma.array(x, mask=~where), {}):
        found = argpeak.log_probabilities(logits, [-1, 0, 1, 2, 3], return_ranks=True, **options)
        assert np.exp(found.values).tolist() == pytest.approx([0, 0, 0.5, 0.5, 0])
        assert found.ranks.tolist() == [-1, -1, 0, 1, 2]


def test_log_probabilities_of_rows_without_a_softmax_and_of_nothing():
    x = np.float32([[0, np.nan], [1, np.inf], [-np.inf, -np.inf]])
    assert np.isnan(argpeak.log_probabilities(x, [0, 0, 0])).all()
    assert argpeak.log_probabilities(x, np.empty((3, 0), int)).shape == (3, 0)
    assert argpeak.log_probabilities(x[:0], []).shape == (0,)
    assert argpeak.log_probabilities([0.0, 0.0], 1) == np.float32(np.log(0.5))


@pytest.mark.parametrize(
    ("indices", "error", "message"),
    [
        ([0, 3], ValueError, r"indices\[1\] is 3, but must be from 0 to 2, or -1"),
        ([-100, 0], ValueError, r"indices\[0\] is -100"),
        ([[0, 1], [7, 1]], ValueError, r"indices\[1, 0\] is 7"),
        ([0, 1, 2], ValueError, r"indices has shape \(3,\), .* must have shape \(2,\)"),
        ([0.0, 1.0], TypeError, "indices has dtype float64, but must hold integers"),
        (np.ma.masked_equal([0, 1], 1), ValueError, "indices"),
    ],
)
def test_bad_indices(indices, error, message):
    out = np.full(2, 7, np.float32)
    with pytest.raises(error, match=message):
        argpeak.log_probabilities(np.zeros((2, 3)), indices, out=out)
    assert (out == 7).all()


def test_log_probabilities_are_minus_pytorchs_cross_entropy(torch):
    generator = torch.Generator().manual_seed(0)
    x = 4 * torch.randn(6, 1000, generator=generator)
    tokens = torch.randint(1000, (6,), generator=generator)
    expected = -torch.nn.functional.cross_entropy(x, tokens, reduction="none")
    for indices in tokens, tokens.tolist(), tokens.int().numpy():
        torch.testing.assert_close(argpeak.log_probabilities(x, indices), expected)
    with pytest.raises(ValueError, match="requires grad"):
        argpeak.log_probabilities(x.requires_grad_(), tokens)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.uint16])
def test_quantized_logits_need_only_their_scale(dtype, instruction_set):
    rng, limits = np.random.default_rng(7), np.iinfo(dtype)
    x = rng.integers(limits.min, limits.max, (8, 700), dtype, endpoint=True)
    # This scale is a power of two, so dequantizing rounds nothing.
    scale, zero_point = 16 / 2**limits.bits, 3
    dequantized = scale * (x.astype(np.float32) - zero_point)
    uniform, tokens = rng.random(8), rng.integers(700, size=8)

    def results(logits, temperature):
        return (
            argpeak.sample(logits, temperature=temperature, top_p=0.9, uniform=uniform),
            *argpeak.most_likely(logits, k=3, temperature=temperature),
            *argpeak.log_probabilities(logits, tokens, temperature=temperature, return_ranks=True),
        )

    assert_same_bits(results(x, 0.8 / scale), results(dequantized, 0.8))


@pytest.mark.parametrize("spell", [pd.Series, pl.Series, pa.array, xr.DataArray])
def test_a_nan_weighs_nothing_where_its_library_skips_nans(spell):
    x = spell([1.0, np.nan, 1.0])
    assert argpeak.sample(x, uniform=0.6) == 2
    assert argpeak.most_likely(x) == (0.5, 0)
    logs = argpeak.log_probabilities(x, [0, 1, 2])
    assert np.exp(logs).tolist() == pytest.approx([0.5, 0, 0.5])


def test_a_temperature_for_each_request_never_follows_the_wrong_axis():
    temperature = [[1], [100]]
    logits = np.tile([0.0, 1, 2], (2, 3, 1))
    best = argpeak.most_likely(logits, temperature=temperature).probabilities
    few = argpeak.most_likely(logits, k=2, temperature=temperature).probabilities
    assert_same_bits(few[..., 0], best)
    with pytest.raises(ValueError, match=r"temperature has shape \(2, 1\), which is ambiguous"):
        argpeak.most_likely(logits[:, :2], k=2, temperature=temperature)
