"""Text generation in transformers with argpeak's sampler, for one call or for a whole model."""

from contextvars import ContextVar
from typing import Any, TypeVar

try:
    import torch  # noqa: F401  Without it, transformers fails later and less clearly.
    import transformers
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}: pip install 'argpeak[transformers]'") from error

from argpeak._ops.docs import documented
from argpeak._transformers.decoding import generate_with_sampler, has_usual_loops, log_once

__all__ = ["convert", "generate"]

_Model = TypeVar("_Model")
_USE_CONVERT = "Call argpeak.transformers.convert(model) once, and then model.generate(...)"
# While this module's generate() is calling a model's custom generate method, this holds that model.
# It serves to detect endless recursion, where that method calls this module's generate() again.
_delegated_to: ContextVar[Any] = ContextVar("delegated_to", default=None)


@documented
def generate(model: Any, /, *args: Any, **kwargs: Any) -> Any:
    """What model.generate does with these arguments, drawing each token with argpeak.sample.

    The tokens have the same distribution, except among equal logits at the edge of top_p, which
    bfloat16 models often have. torch.manual_seed repeats them, but they are not the ones that
    model.generate draws from that seed.

    argpeak draws the tokens when the call samples one sequence for each prompt, on the CPU, by
    temperature, top_k, top_p and min_p alone, and without output_scores. Any other call runs
    unchanged, and the logger "argpeak.transformers" gives the reason once.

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
    method = _generate_method(model)
    if _is_call_of_a_decoding_loop(kwargs):
        raise ValueError(
            "argpeak.transformers.generate cannot be a custom_generate, since it would apply the "
            f"temperature and the filters a second time. {_USE_CONVERT}"
        )
    if isinstance(method, _ConvertedGenerate):
        method = method.__wrapped__
    if _is_usual(method):
        return _run(model, method, args, kwargs)
    if _delegated_to.get() is model:
        raise ValueError(
            "model.generate calls argpeak.transformers.generate, which calls model.generate, "
            f"without end. Leave model.generate as it was. {_USE_CONVERT}"
        )
    previous = _delegated_to.set(model)
    try:
        return _run(model, method, args, kwargs)
    finally:
        _delegated_to.reset(previous)


@documented
def convert(model: _Model) -> _Model:
    """Makes model.generate do what argpeak.transformers.generate does, and returns the model.

    A pipeline, and any other code that calls model.generate, then uses argpeak's sampler. The
    model's class, weights and saved files are unchanged, and converting it again has no effect. A
    deep copy or a pickle of the model is converted too.

    model           A model of transformers that has `generate`.
    returns         The same object.

    >>> import torch, transformers
    >>> model = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=1, n_embd=24))
    >>> model = argpeak.transformers.convert(model)
    >>> options = {"do_sample": True, "top_p": 0.9, "min_new_tokens": 4, "max_new_tokens": 4}
    >>> model.generate(torch.tensor([[5, 6, 7]]), **options).shape
    torch.Size([1, 7])
    """
    method = _generate_method(model)
    if not isinstance(method, _ConvertedGenerate):
        # A wrapper, such as torch.compile's, hands out the method of the model inside it.
        owner: Any = method.__self__ if _is_usual(method) else model
        owner.generate = _ConvertedGenerate(owner)
    return model


class _ConvertedGenerate:
    """The `generate` attribute of a converted model. Pickles of such a model name this class."""

    def __init__(self, model: Any) -> None:
        self._model = model
        # Remember only a `generate` that was set on the instance, if there is one. The class's
        # bound method is not stored, because pickle would save it as a lookup of `model.generate`,
        # which after the conversion is this object.
        self._replaced_attribute = vars(model).get("generate")

    @property
    def __wrapped__(self) -> Any:
        """The generate that the model had before. inspect.signature reports its parameters."""
        return self._replaced_attribute or type(self._model).generate.__get__(self._model)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return _run(self._model, self.__wrapped__, args, kwargs)


def _generate_method(model: Any) -> Any:
    method = getattr(model, "generate", None)
    if not callable(method) or isinstance(model, type):
        raise TypeError(
            f"model is a {type(model).__name__}, but must be a model of transformers that has a "
            "generate method. For a pipeline, pass its .model"
        )
    return method


def _is_usual(method: Any) -> bool:
    return getattr(method, "__func__", None) is transformers.GenerationMixin.generate


def _is_call_of_a_decoding_loop(kwargs: dict[str, Any]) -> bool:
    """Tells whether transformers itself is calling us, because we were passed as `custom_generate`.

    Such a call can be recognised by its arguments. It has the list of logits processors, and a copy
    of the configuration to which transformers has added the private attribute _eos_token_tensor.
    """
    is_prepared = hasattr(kwargs.get("generation_config"), "_eos_token_tensor")
    return is_prepared and "logits_processor" in kwargs


def _run(model: Any, method: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if _is_usual(method) and has_usual_loops(method.__self__):
        return generate_with_sampler(method.__self__, args, kwargs)
    log_once(type(model).__name__, "it has a generate method or a decoding loop of its own")
    return method(*args, **kwargs)
