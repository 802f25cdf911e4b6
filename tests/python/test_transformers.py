"""argpeak.transformers, and sample beside transformers' own warpers, on a tiny random model."""

import logging

import numpy as np
import pytest

import argpeak

pytestmark = pytest.mark.integration
SAMPLING = {"do_sample": True, "max_new_tokens": 6}


@pytest.fixture
def transformers():
    import transformers

    return transformers


@pytest.fixture
def model(torch, transformers):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=90, num_hidden_layers=1, pad_token_id=0, **sizes)
    made = transformers.LlamaForCausalLM(config).eval()
    made.lm_head.weight.data *= 15
    return made


@pytest.fixture
def generate(model, torch):
    import argpeak.transformers

    def seeded(function, *args, rows=3, **options):
        torch.manual_seed(1)
        return function(*args, torch.full((rows, 2), 5), **options)

    return (
        lambda **options: seeded(argpeak.transformers.generate, model, **options),
        lambda **options: seeded(model.generate, **options),
    )


def test_the_kept_set_is_that_of_the_warpers(torch, transformers):
    rng = np.random.default_rng(0)
    for _ in range(60):
        row = torch.from_numpy(rng.normal(0, 2, (1, 3000)))
        temperature, top_k = rng.uniform(0.5, 2), int(rng.choice([5, 200, 3000]))
        top_p, min_p = rng.uniform(0.1, 0.95), float(rng.choice([0, 0.02]))
        warpers = [
            transformers.TemperatureLogitsWarper(temperature),
            transformers.TopKLogitsWarper(top_k),
            transformers.TopPLogitsWarper(top_p),
            transformers.MinPLogitsWarper(min_p),
        ]
        warped = transformers.LogitsProcessorList(warpers)(None, row)
        rule = {"temperature": temperature, "top_k": top_k, "top_p": top_p, "min_p": min_p}
        worst = argpeak.sample(row, uniform=[np.nextafter(1, 0)], **rule)
        assert torch.equal(row >= row[0, worst], warped.isfinite())


@pytest.mark.parametrize("source", ["arguments", "config", "model"])
@pytest.mark.parametrize(
    "rule",
    [{}, {"temperature": 0.5, "top_k": 0, "top_p": 0.8}, {"min_p": 0.2, "suppress_tokens": [7]}],
)
def test_the_distribution_is_generates(generate, model, transformers, source, rule, caplog):
    options = rule | {"do_sample": True, "max_new_tokens": 1}
    if source == "config":
        options = {"generation_config": transformers.GenerationConfig(**options)}
    elif source == "model":
        model.generation_config.update(**options)
        options = {}
    ours, theirs = generate
    scores = theirs(**options, output_scores=True, return_dict_in_generate=True).scores[0][0]
    chances = scores.softmax(0).numpy()
    caplog.clear()
    logging.getLogger("transformers").addHandler(caplog.handler)
    drawn = ours(rows=6000, **options)
    logging.getLogger("transformers").removeHandler(caplog.handler)
    assert not caplog.records
    counts = np.bincount(drawn[:, -1], minlength=90)
    assert (abs(counts - 6000 * chances) <= 5 * np.sqrt(6000 * chances)).all()
    assert drawn.equal(ours(rows=6000, **options))
    assert not drawn.equal(theirs(rows=6000, **options))


def test_processors_criteria_streamers_and_raw_logits(generate, torch):
    class Streamer(list):
        put = list.append

        def end(self):
            self.append("end")

    def tie_five(_, scores):
        return torch.where(torch.arange(90) // 5 == 4, 1.0, 0.0).expand_as(scores)

    streamer = Streamer()
    found = generate[0](
        **SAMPLING,
        rows=50,
        top_k=2,
        logits_processor=[tie_five],
        stopping_criteria=[lambda tokens, _: torch.full((50,), tokens.shape[1] == 5)],
        streamer=streamer,
        output_logits=True,
        return_dict_in_generate=True,
    )
    assert found.sequences[:, 2:].unique().tolist() == [20, 21, 22, 23, 24]
    assert torch.stack(streamer[1:-1], 1).equal(found.sequences[:, 2:])
    assert (len(streamer), streamer[-1], found.logits[0][0].unique().numel()) == (5, "end", 90)


@pytest.mark.parametrize(
    "options",
    [
        {"do_sample": False},
        {"num_beams": 2},
        {"typical_p": 0.5},
        {"num_return_sequences": 2},
        {"top_p": 0.0},
        {"output_scores": True, "return_dict_in_generate": True},
    ],
)
def test_other_calls_are_unchanged(generate, options):
    ours, theirs = (one(**SAMPLING | options) for one in generate)
    assert getattr(ours, "sequences", ours).equal(getattr(theirs, "sequences", theirs))
