"""Decodes text with distilgpt2, greedily and with top-k sampling, and gets PyTorch's tokens.
Each library's call is timed where it is: once a token, right after the model has run.

Needs torch and transformers, and downloads the weights (350 MB).
"""

import statistics
import time
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import torch
import transformers

import argpeak

MODEL = "distilbert/distilgpt2"
PROMPT = "The brightest star in the night sky is"
K = 40

# What a library takes, made from the logits, and the call that is timed.
Method: TypeAlias = tuple[Callable[[Any], Any], Callable[[Any], Any]]


def numpy_topk(logits: Any) -> tuple[Any, Any]:
    best = np.argpartition(logits[0], -K)[-K:]
    indices = best[np.argsort(-logits[0, best])][None]
    return logits[0, indices], indices


GREEDY: dict[str, Method] = {
    "PyTorch": (torch.Tensor.detach, lambda logits: logits.argmax(-1)),
    "argpeak on the tensor": (torch.Tensor.detach, lambda logits: argpeak.argmax(logits, -1)),
    "NumPy": (torch.Tensor.numpy, lambda logits: logits.argmax(-1)),
    "argpeak on the array": (torch.Tensor.numpy, lambda logits: argpeak.argmax(logits, -1)),
}
TOP_K: dict[str, Method] = {
    "PyTorch": (torch.Tensor.detach, lambda logits: logits.topk(K)),
    "argpeak on the tensor": (torch.Tensor.detach, lambda logits: argpeak.topk(logits, K)),
    "NumPy": (torch.Tensor.numpy, numpy_topk),
    "argpeak on the array": (torch.Tensor.numpy, lambda logits: argpeak.topk(logits, K)),
}


def take_best(index: Any) -> Any:
    return torch.as_tensor(index)[:, None]


def sample(best: Any) -> Any:
    values, indices = map(torch.as_tensor, best)
    return indices.gather(1, torch.multinomial(values.softmax(-1), 1))


def decode(model: Any, tokens: Any, method: Method, choose: Any) -> tuple[Any, float]:
    """The tokens, and the median microseconds of the method's call."""
    convert, call = method
    torch.manual_seed(0)
    times = []
    for _ in range(24):
        logits = convert(model(tokens).logits[:, -1])
        start = time.perf_counter()
        found = call(logits)
        times.append(time.perf_counter() - start)
        tokens = torch.cat([tokens, choose(found)], 1)
    return tokens[0], 1e6 * statistics.median(times)


def main() -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL).eval().requires_grad_(False)
    prompt = tokenizer(PROMPT, return_tensors="pt").input_ids
    for name, methods, choose in (
        ("Greedy decoding", GREEDY, take_best),
        ("Top-k sampling", TOP_K, sample),
    ):
        runs = {library: decode(model, prompt, one, choose) for library, one in methods.items()}
        expected = runs["PyTorch"][0]
        for tokens, _ in runs.values():
            torch.testing.assert_close(tokens, expected)
        print(f"{name}, the same tokens as PyTorch: {tokenizer.decode(expected)!r}")
        for library, (_, microseconds) in runs.items():
            print(f"  {library:22}{microseconds:6.0f} us a token")


if __name__ == "__main__":
    main()
