"""Runs the generate() of Hugging Face transformers, but lets argpeak draw the tokens.

It steps in at the moment when generate() starts its decoding loop, the method that produces one
token after another. By then transformers has merged and checked the settings, chosen the loop and
built the final list of logits processors, so none of that is repeated or guessed here. The last
processors (temperature, top-k and so on) are replaced by one sampler from argpeak. A call that
never reaches the sampling loop, or that uses a feature the sampler lacks, runs unchanged.
"""

import copy
import functools
import logging
from collections.abc import Callable
from typing import Any

import transformers
from transformers import GenerationMixin, LogitsProcessorList

from argpeak._transformers.sampler import split_off_sampler

try:
    from transformers.generation.utils import GENERATION_MODES_MAPPING
except ImportError as error:
    raise ImportError(
        f"argpeak.transformers cannot work with transformers {transformers.__version__}: "
        "pip install 'argpeak[transformers]' installs a version that it supports"
    ) from error

_SAMPLING_LOOP = "_sample"
# These arguments let other people's code take over the call, and that code needs the real model.
_FOREIGN_CODE = ("custom_generate", "trust_remote_code")


@functools.cache
def log_once(model_name: str, reason: str, level: int = logging.WARNING) -> None:
    logging.getLogger("argpeak.transformers").log(
        level, "%s generates without argpeak's sampler, because %s.", model_name, reason
    )


def generate_with_sampler(model: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Calls GenerationMixin.generate. The model is never changed, so threads may share it."""
    for name in _FOREIGN_CODE:
        if kwargs.get(name):
            log_once(type(model).__name__, f"the call sets {name}")
            return GenerationMixin.generate(model, *args, **kwargs)
    stand_in = _StandIn(model)
    result = GenerationMixin.generate(stand_in, *args, **kwargs)
    if not stand_in.has_started_a_loop:
        log_once(type(model).__name__, "transformers ran none of its usual decoding loops")
    return result


class _StandIn:
    """Takes the model's place as the `self` of GenerationMixin.generate.

    That function looks its decoding loop up on type(self), which lets this class supply the loops.
    Every other attribute is the model's, so every other method runs on the real model.
    """

    def __init__(self, model: Any) -> None:
        vars(self).update(wrapped_model=model, has_started_a_loop=False)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.wrapped_model, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.wrapped_model, name, value)


def _decoding_loop(name: str) -> Callable[..., Any]:
    """Makes the _StandIn method for the decoding loop called `name`.

    The method puts argpeak's sampler into the arguments if it can, and then calls the real model's
    loop.
    """

    # generate() inspects a loop's signature to decide which arguments to pass. functools.wraps
    # gives this wrapper the signature of the original loop.
    @functools.wraps(getattr(GenerationMixin, name))
    def run(stand_in: _StandIn, input_ids: Any, **arguments: Any) -> Any:
        vars(stand_in)["has_started_a_loop"] = True
        model = stand_in.wrapped_model
        arguments |= _arguments_for_sampler(model, name, input_ids, arguments)
        return getattr(type(model), name)(model, input_ids, **arguments)

    return run


for _name in GENERATION_MODES_MAPPING.values():
    if hasattr(GenerationMixin, _name):
        setattr(_StandIn, _name, _decoding_loop(_name))


def has_usual_loops(model: Any) -> bool:
    """Whether the model's decoding loops are transformers' own, whose steps are known."""
    return all(
        getattr(type(model), name, None) is getattr(GenerationMixin, name, None)
        for name in GENERATION_MODES_MAPPING.values()
    )


def _arguments_for_sampler(
    model: Any, loop: str, input_ids: Any, arguments: dict[str, Any]
) -> dict[str, Any]:
    """Returns replacements for some of the loop's arguments, which make argpeak draw the tokens.

    If argpeak cannot serve this call, it logs the reason and returns an empty dict.
    """
    config, processors = arguments["generation_config"], arguments["logits_processor"]
    if not config.do_sample:
        log_once(type(model).__name__, "do_sample is off, so no token is drawn", logging.INFO)
        return {}
    remaining, sampler = split_off_sampler(processors)
    if reason := _obstacle(model, loop, input_ids, config) or _obstacle_in(processors, remaining):
        log_once(type(model).__name__, reason)
        return {}
    # The sampler draws a token and sets every other score in its row to -inf. Sampling again would
    # only waste time, so the loop is told to take the argmax.
    greedy = copy.copy(config)
    greedy.do_sample = False
    return {
        "generation_config": greedy,
        "logits_processor": LogitsProcessorList([*remaining, sampler]),
    }


def _obstacle(model: Any, loop: str, input_ids: Any, config: Any) -> str | None:
    if loop != _SAMPLING_LOOP:
        return f"the call uses {loop.replace('_', ' ').strip()}"
    if model.device.type != "cpu" or input_ids.device.type != "cpu":
        return "the model or its input is not on the CPU"
    if config.output_scores:
        return "output_scores asks for the filtered scores, which argpeak never computes"
    if config.num_return_sequences not in (None, 1):
        return "num_return_sequences is above 1"
    return None


def _obstacle_in(processors: Any, remaining: list[Any]) -> str | None:
    if type(processors) is not LogitsProcessorList:
        return f"its logits processors are run by a {type(processors).__name__}"
    # Some warpers (filters on the scores) or a watermark may remain that argpeak cannot replace.
    # Its sampler would be correct after them, but they take most of the time, so little would be
    # gained.
    names = [type(processor).__name__ for processor in remaining]
    if any(name.endswith(("Warper", "WatermarkLogitsProcessor")) for name in names):
        return f"argpeak cannot stand in for the logits processors {', '.join(names)}"
    return None
