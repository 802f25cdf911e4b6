"""most_likely and sample, against float64 arithmetic on sorted rows."""

import dask.array as da
import ml_dtypes
import numpy as np
import pint
import pytest

import argpeak
from samples import assert_same_bits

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
    assert draws(temperature=0) == draws(top_p=1e-300) == [0, 0, 0, 0]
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
        ({"temperature": None}, "temperature must be one number"),
        ({"top_p": 0}, "top_p is 0, but must be above 0 and at most 1"),
        ({"top_p": 1.5}, "top_p is 1.5"),
        ({"top_k": 0}, "top_k is 0, but must be 1 or more"),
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


@pytest.mark.parametrize("function", [argpeak.sample, argpeak.most_likely])
def test_bad_logits(function):
    for x in np.arange(3), np.zeros(3, "M8[s]"), np.zeros(3, ml_dtypes.float8_e5m2):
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
