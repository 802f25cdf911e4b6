"""Decodes text with distilgpt2, greedily and with top-k sampling, and gets PyTorch's tokens.

Needs torch and transformers, and downloads the weights (350 MB).
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import transformers

import argpeak

MODEL = "distilbert/distilgpt2"
PROMPT = "The brightest star in the night sky is"


def greedy(library: Any, logits: Any) -> Any:
    return library.argmax(logits, -1)[:, None]


def sample(library: Any, logits: Any) -> Any:
    values, indices = library.topk(logits, 40)
    return indices.gather(1, torch.multinomial(values.softmax(-1), 1))


def decode(model: Any, tokens: Any, choose: Callable[[Any], Any]) -> Any:
    torch.manual_seed(0)
    for _ in range(24):
        with torch.no_grad():
            tokens = torch.cat([tokens, choose(model(tokens).logits[:, -1])], 1)
    return tokens[0]


def main() -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL).eval()
    prompt = tokenizer(PROMPT, return_tensors="pt").input_ids
    for name, method in (("Greedy decoding", greedy), ("Top-k sampling", sample)):
        ours, theirs = (decode(model, prompt, partial(method, one)) for one in (argpeak, torch))
        torch.testing.assert_close(ours, theirs)
        print(f"{name}, the same tokens as PyTorch: {tokenizer.decode(ours)!r}")


if __name__ == "__main__":
    main()
