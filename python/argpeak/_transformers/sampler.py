"""Replaces the last logits processors of a transformers model with one call of argpeak.sample.

The replaced ones are "warpers", which is transformers' word for the temperature, top-k, top-p and
min-p steps. Only the end of the list is replaced, and only classes whose meaning is known exactly.
Whatever a model or a user puts before them still runs, in its place and on the scores that it
expects.
"""

from dataclasses import dataclass
from typing import Any

import torch
import transformers

import argpeak

# The warpers that argpeak.sample can stand in for, in the order in which it applies them. Each has
# the name of its setting, and the lowest and highest values at which the two libraries agree.
_WARPERS = {
    transformers.TemperatureLogitsWarper: ("temperature", 1e-30, 1e30),
    transformers.TopKLogitsWarper: ("top_k", 1, torch.inf),
    transformers.TopPLogitsWarper: ("top_p", 1e-30, 1),
    transformers.MinPLogitsWarper: ("min_p", 0, 1),
}


@dataclass(frozen=True)
class Sampler:
    """A last logits processor, which draws each row's token and rules out all the others."""

    temperature: float = 1.0
    top_k: int | None = None
    top_p: float | None = None
    min_p: float | None = None

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        allowed = None
        # transformers' top-k also keeps all the logits that tie with the k-th, whereas argpeak's
        # top_k keeps exactly k. Ties are common in 16-bit models, so apply transformers' rule as a
        # mask.
        if self.top_k is not None and self.top_k < scores.shape[-1]:
            allowed = ~(scores < argpeak.topk(scores, self.top_k).values[:, -1:])
        tokens = argpeak.sample(
            scores, temperature=self.temperature, top_p=self.top_p, min_p=self.min_p, where=allowed
        )
        # With -inf elsewhere, the loop picks this token whether it takes the argmax or samples.
        return torch.full_like(scores, -torch.inf).scatter_(1, tokens[:, None], 0.0)


def split_off_sampler(processors: list[Any]) -> tuple[list[Any], Sampler]:
    """Returns the processors that must still run, and a Sampler that replaces the rest."""
    remaining, settings = list(processors), {}
    # LogitNormalization applies log_softmax, which changes no probability, so it can be dropped.
    if remaining and type(remaining[-1]) is transformers.LogitNormalization:
        remaining.pop()
    for kind, (name, lowest, highest) in reversed(_WARPERS.items()):
        # A subclass may do anything, so the type has to match exactly.
        if not remaining or type(remaining[-1]) is not kind:
            continue
        value = getattr(remaining[-1], name)
        if not (_has_default_options(remaining[-1]) and lowest <= value <= highest):
            break
        settings[name] = value
        remaining.pop()
    return remaining, Sampler(**settings)


def _has_default_options(warper: Any) -> bool:
    return bool(
        getattr(warper, "filter_value", -torch.inf) == -torch.inf
        and getattr(warper, "min_tokens_to_keep", 1) == 1
    )
