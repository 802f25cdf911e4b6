"""`generate(model, ...)` is transformers' `model.generate(...)` with argpeak's sampler."""

import copy
import inspect
from typing import Any

try:
    import torch
    import transformers
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}: pip install 'argpeak[transformers]'") from error

import argpeak
from argpeak._ops.docs import documented

__all__ = ["generate"]

# transformers' documented defaults. Greedy search takes these without a warning.
_DEFAULTS = {"do_sample": False, "temperature": 1.0, "top_k": 50, "top_p": 1.0, "min_p": None}
# With another value than None or this, the tokens or the outputs need transformers' own loop.
_UNUSED = {
    "num_beams": 1,
    "num_return_sequences": 1,
    "output_scores": False,
    "typical_p": 1.0,
    "epsilon_cutoff": 0.0,
    "eta_cutoff": 0.0,
    "penalty_alpha": 0.0,
    "use_mtp": False,
    **dict.fromkeys(["top_h", "watermarking_config", "constraints", "force_words_ids"]),
    **dict.fromkeys(["assistant_model", "assistant_early_exit", "prompt_lookup_num_tokens"]),
    **dict.fromkeys(["dola_layers", "custom_generate"]),
}


@documented
def generate(model: Any, /, *args: Any, **kwargs: Any) -> Any:
    """What model.generate does with these arguments, drawing each token with argpeak.sample.

    The tokens have the same distribution, and torch.manual_seed repeats them. They are not the ones
    that model.generate draws from that seed.

    It calls model.generate unchanged unless that would sample one sequence for each prompt, on the
    CPU, by temperature, top_k, top_p and min_p alone, and without output_scores.

    model           A model of transformers that has `generate`.
    args            As for model.generate.
    kwargs          As for model.generate.
    returns         What model.generate returns.

    >>> import torch, transformers
    >>> model = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=1, n_embd=24))
    >>> prompt = torch.tensor([[5, 6, 7]])
    >>> options = {"do_sample": True, "top_p": 0.9, "min_new_tokens": 4, "max_new_tokens": 4}
    >>> argpeak.transformers.generate(model, prompt, **options).shape
    torch.Size([1, 7])
    """
    if getattr(model.generate, "__func__", None) is not transformers.GenerationMixin.generate:
        return model.generate(*args, **kwargs)
    given = inspect.signature(model.generate).bind(*args, **kwargs).arguments
    given |= given.pop("kwargs", {})
    if not _samples_plainly(model, given):
        return model.generate(*args, **kwargs)

    sampler = _Sampler({name: _setting(name, model, given) for name in _DEFAULTS})
    processors = [*(given.get("logits_processor") or ()), sampler]
    given["logits_processor"] = transformers.LogitsProcessorList(processors)
    if given.get("generation_config") is None or given.keys() & _DEFAULTS:
        return model.generate(**given | _DEFAULTS)
    given["generation_config"] = copy.deepcopy(given["generation_config"])
    given["generation_config"].update(**_DEFAULTS)
    return model.generate(**given)


def _setting(name: str, model: Any, given: dict[str, Any]) -> Any:
    if name in given:
        return given[name]
    for config in given.get("generation_config"), model.generation_config:
        if (value := getattr(config, name, None)) is not None:
            return value
    return _DEFAULTS.get(name)


def _samples_plainly(model: Any, given: dict[str, Any]) -> bool:
    """transformers also gets the values that only it takes, or refuses in its own words."""

    def is_unset_or(name: str, kind: type[Any], lowest: float, highest: float = torch.inf) -> bool:
        value = _setting(name, model, given)
        return value is None or (isinstance(value, kind) and lowest <= value <= highest)

    tensors = [value for value in given.values() if isinstance(value, torch.Tensor)]
    return (
        _setting("do_sample", model, given) is True
        and all(_setting(name, model, given) in (None, off) for name, off in _UNUSED.items())
        and _setting("cache_implementation", model, given) != "paged"
        and all(one.device.type == "cpu" for one in (model, *tensors))
        and (
            is_unset_or("temperature", float, 1e-30, 1e30) or is_unset_or("temperature", int, 1, 1)
        )
        and is_unset_or("top_k", int, 0)
        and (is_unset_or("top_p", float, 1e-30, 1) or is_unset_or("top_p", int, 1, 1))
        and is_unset_or("min_p", float, 0, 1)
    )


class _Sampler(transformers.LogitsProcessor):
    """The last processor. It draws the token, and leaves greedy search no other."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._top_k = settings["top_k"]
        self._temperature = settings["temperature"] or 1.0
        self._filters = {name: settings[name] for name in ("top_p", "min_p")}

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        allowed = None
        # transformers keeps every equal of the k-th, and 16-bit logits often have some.
        if self._top_k and self._top_k < scores.shape[-1]:
            allowed = ~(scores < argpeak.topk(scores, self._top_k).values[:, -1:])
        tokens = argpeak.sample(
            scores, temperature=self._temperature, where=allowed, **self._filters
        )
        return torch.zeros_like(scores).scatter_(1, tokens[:, None], 1.0)
