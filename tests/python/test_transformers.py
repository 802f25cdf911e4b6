"""argpeak.transformers, and sample beside transformers' own warpers, on a tiny random model."""

import copy
import functools
import inspect
import logging
import pickle
import subprocess
import sys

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


@pytest.fixture
def ours(transformers):
    import argpeak.transformers
    from argpeak._transformers.decoding import log_once

    log_once.cache_clear()
    return argpeak.transformers


@pytest.fixture
def draws(monkeypatch):
    """Gains an entry for each call of argpeak.sample."""
    calls, sample = [], argpeak.sample

    def counted(*args, **options):
        calls.append(options)
        return sample(*args, **options)

    monkeypatch.setattr(argpeak, "sample", counted)
    return calls


@pytest.fixture
def logged(caplog):
    """Gives the warnings so far. transformers' logger passes none on to the root by itself."""
    logging.getLogger("transformers").addHandler(caplog.handler)
    yield lambda: [record.getMessage() for record in caplog.records]
    logging.getLogger("transformers").removeHandler(caplog.handler)


def assert_same_distribution(generate, **options):
    ours, theirs = generate
    scores = theirs(**options, output_scores=True, return_dict_in_generate=True).scores[0][0]
    expected = 6000 * scores.softmax(0).numpy()
    counts = np.bincount(ours(rows=6000, **options)[:, -1], minlength=90)
    assert (abs(counts - expected) <= 5 * np.sqrt(expected)).all()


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
    [
        {},
        {"temperature": 0.5, "top_k": 0, "top_p": 0.8},
        {"min_p": 0.2, "suppress_tokens": [7]},
        {"temperature": 1.5, "top_k": 9, "renormalize_logits": True},
    ],
)
def test_the_distribution_is_generates(generate, model, transformers, source, rule, draws):
    options = rule | {"do_sample": True, "max_new_tokens": 1}
    if source == "config":
        options = {"generation_config": transformers.GenerationConfig(**options)}
    elif source == "model":
        model.generation_config.update(**options)
        options = {}
    assert_same_distribution(generate, **options)
    assert len(draws) == 1
    ours, theirs = generate
    drawn = ours(rows=6000, **options)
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
    ("options", "reason"),
    [
        ({"do_sample": False}, None),
        ({"num_beams": 2}, "beam search"),
        ({"prompt_lookup_num_tokens": 2, "rows": 1}, "assisted decoding"),
        ({"typical_p": 0.5}, "TypicalLogitsWarper"),
        ({"typical_p": 0.5, "top_k": 0}, "TypicalLogitsWarper"),
        ({"num_return_sequences": 2}, "num_return_sequences"),
        ({"top_p": 0.0}, "TopPLogitsWarper"),
        ({"output_scores": True, "return_dict_in_generate": True}, "output_scores"),
        (
            {"custom_generate": lambda model, tokens, **_: tokens + len(model.model.layers)},
            "custom",
        ),
    ],
)
def test_other_calls_are_unchanged_and_say_why_once(generate, ours, options, reason, logged):
    found, _, expected = (generate[which](**SAMPLING | options) for which in (0, 0, 1))
    assert getattr(found, "sequences", found).equal(getattr(expected, "sequences", expected))
    messages = [message for message in logged() if "argpeak" in message]
    assert [reason in message for message in messages] == ([True] if reason else [])


def test_a_config_that_overrides_the_models_settings(generate, model, transformers):
    model.generation_config.update(do_sample=True, temperature=0.6, top_p=0.9)
    config = transformers.GenerationConfig(do_sample=True, top_k=3, max_new_tokens=1)
    assert_same_distribution(generate, generation_config=config)
    assert (config.do_sample, config.top_k) == (True, 3)


@pytest.mark.parametrize("source", ["config", "model"])
def test_min_p_brings_no_warning(generate, model, transformers, logged, source):
    transformers.logging.warning_once.cache_clear()
    config = transformers.GenerationConfig(**SAMPLING, min_p=0.1, pad_token_id=0)
    if source == "model":
        model.generation_config, config = config, None
    generate[0](generation_config=config)
    model.generation_config.update(**SAMPLING, min_p=0.1)
    generate[0](generation_config=config)
    assert not [message for message in logged() if "min_p" in message]


@pytest.mark.parametrize("place", ["before the warpers", "after the warpers"])
@pytest.mark.parametrize("top_k", [0, 20])
def test_a_model_that_adds_its_own_processor(generate, model, torch, place, top_k):
    def favour_odd_tokens(_, scores):
        return scores + 2.0 * (torch.arange(90) % 2)

    class Adding(type(model)):
        def _get_logits_processor(self, *args, logits_processor, **options):
            last = [favour_odd_tokens] if place == "after the warpers" else []
            given = [*logits_processor, *([] if last else [favour_odd_tokens])]
            made = super()._get_logits_processor(*args, logits_processor=given, **options)
            made.extend(last)
            return made

    model.__class__ = Adding
    assert_same_distribution(generate, do_sample=True, max_new_tokens=1, top_k=top_k)


@pytest.mark.parametrize("kind", ["subclass", "filter_value", "min_tokens_to_keep", "order"])
def test_warpers_that_only_look_like_the_usual_ones(generate, transformers, kind):
    class KeepsTheWorst(transformers.TopKLogitsWarper):
        def __call__(self, input_ids, scores):
            return super().__call__(input_ids, -scores)

    processors = {
        "subclass": [KeepsTheWorst(3)],
        "filter_value": [transformers.TopKLogitsWarper(3, filter_value=0.0)],
        "min_tokens_to_keep": [transformers.TopPLogitsWarper(0.01, min_tokens_to_keep=9)],
        "order": [transformers.TopPLogitsWarper(0.5), transformers.TemperatureLogitsWarper(3.0)],
    }[kind]
    options = {"do_sample": True, "max_new_tokens": 1, "top_k": 0}
    assert_same_distribution(generate, **options, logits_processor=processors)


@pytest.mark.parametrize("method", ["generate", "_sample"])
def test_a_model_with_its_own_method_keeps_it(model, ours, torch, logged, method):
    model.__class__ = type("Own", (type(model),), {method: lambda *_, **__: "its own"})
    prompt = torch.tensor([[5]])
    assert ours.generate(model, prompt, **SAMPLING) == "its own"
    assert ours.convert(model).generate(prompt, **SAMPLING) == "its own"
    assert sum("Own generates without argpeak" in message for message in logged()) == 1


def test_wrong_ways_to_install_generate_name_the_right_one(model, ours, torch):
    prompt = torch.tensor([[5]])
    for custom in ours.generate, lambda *args, **options: ours.generate(*args, **options):
        with pytest.raises(ValueError, match=r"custom_generate.*convert\(model\)"):
            model.generate(prompt, **SAMPLING, temperature=0.5, custom_generate=custom)
    model.generate = functools.partial(ours.generate, model)
    with pytest.raises(ValueError, match=r"without end.*convert\(model\)"):
        model.generate(prompt, **SAMPLING)
    with pytest.raises(ValueError, match="without end"):
        ours.convert(model).generate(prompt, **SAMPLING)
    for function in ours.generate, ours.convert:
        with pytest.raises(TypeError, match="model is a LlamaModel, but must"):
            function(model.model)


def test_a_version_without_the_table_of_loops_is_refused_at_import():
    code = "import transformers.generation.utils as utils; del utils.GENERATION_MODES_MAPPING"
    command = [sys.executable, "-c", f"{code}; import argpeak.transformers"]
    assert (
        "cannot work with transformers"
        in subprocess.run(command, capture_output=True, text=True).stderr
    )


def test_a_converted_model_survives_copying_and_saving(generate, model, ours, torch, tmp_path):
    def seeded(function):
        torch.manual_seed(1)
        return function(torch.full((3, 2), 5), **SAMPLING)

    expected, plain = generate[0](**SAMPLING), generate[1](**SAMPLING)
    signature = inspect.signature(model.generate)
    assert not expected.equal(plain)
    assert ours.convert(model) is model
    converted = model.generate
    assert ours.convert(model).generate is converted
    assert inspect.signature(model.generate) == signature
    assert seeded(model.generate).equal(expected)
    assert generate[0](**SAMPLING).equal(expected)
    copies = [copy.deepcopy(model).generate, pickle.loads(pickle.dumps(model)).generate]
    copies.append(pickle.loads(pickle.dumps(model.generate)))
    model.save_pretrained(tmp_path)
    # A copy that still led to the original model would now give other tokens.
    model.lm_head.weight.data *= -1
    assert all(seeded(one).equal(expected) for one in copies)
    assert seeded(type(model).from_pretrained(tmp_path).generate).equal(plain)


def test_converting_a_compiled_model(model, ours, torch, draws):
    compiled = ours.convert(torch.compile(model, backend="eager"))
    compiled.generate(torch.tensor([[5]]), do_sample=True, max_new_tokens=1)
    assert len(draws) == 1


def test_a_pipeline_with_stop_strings(model, ours, transformers, draws):
    import tokenizers

    letters = tokenizers.Tokenizer(tokenizers.models.BPE({chr(33 + i): i for i in range(90)}, []))
    letters.decoder = tokenizers.decoders.Fuse()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=letters, pad_token="!")
    pipeline = transformers.pipeline("text-generation", ours.convert(model), tokenizer=tokenizer)
    only_z = [token for token in range(90) if token != tokenizer.convert_tokens_to_ids("z")]
    options = {"suppress_tokens": only_z, "stop_strings": "zzz", "tokenizer": tokenizer}
    assert pipeline("ab", **SAMPLING, **options) == [{"generated_text": "abzzz"}]
    assert len(draws) == 3


def test_an_encoder_and_decoder(ours, torch, transformers, draws):
    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(vocab_size=90, decoder_start_token_id=0, **sizes)
    model, prompt = transformers.T5ForConditionalGeneration(config).eval(), torch.tensor([[5, 6]])
    found = ours.generate(model, prompt, **SAMPLING, top_k=1)
    assert found.equal(model.generate(prompt, max_new_tokens=6))
    assert len(draws) == found.shape[1] - 1
