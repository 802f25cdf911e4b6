"""Serves a batch of mixed requests with a small language model, as a server's decoding loop does.

Each request has its own sampling settings, seed and repetition penalty, and one follows a grammar.
Every step also gives the drawn token's log-probability and the five best. The sampling step is
timed beside the same step in PyTorch, which gets the same logits and the same random numbers.

Needs torch and transformers, and downloads the weights (270 MB).
"""

import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

import argpeak

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MOST_STEPS = 24
ALTERNATIVES = 5


class Request(NamedTuple):
    question: str
    seed: int
    temperature: float = 1
    top_k: int = 0
    top_p: float = 1
    min_p: float = 0
    repetition_penalty: float = 1
    # The grammar, if there is one: the answer must be one of these texts.
    choices: tuple[str, ...] = ()


REQUESTS = [
    Request("What is the capital of France?", seed=0, temperature=0),
    Request("Why is the sky blue?", seed=1, temperature=0.7, top_p=0.9),
    Request("Why is the sky blue?", seed=2, temperature=0.7, top_p=0.9),
    Request("Write a line about the sea.", seed=3, top_k=40, repetition_penalty=1.3),
    Request("Invent a name for a cat.", seed=4, temperature=1.2, min_p=0.1),
    Request("How do I boil an egg?", seed=5, temperature=0.6, top_k=20, top_p=0.95),
    Request("Tell me a story.", seed=6, top_p=0.8, repetition_penalty=1.1),
    Request("Is a whale a fish?", seed=7, choices=("Yes, it is.", "No, it is a mammal.")),
]
# Each setting as a tensor with a number for each request.
SETTINGS = {
    name: torch.tensor([getattr(request, name) for request in REQUESTS])
    for name in ("temperature", "top_k", "top_p", "min_p")
}
PENALTIES = torch.tensor([[request.repetition_penalty] for request in REQUESTS])


class Step(NamedTuple):
    """The results of one step. The log-probabilities are the model's own, before any setting."""

    tokens: Any
    log_probabilities: Any
    best_log_probabilities: Any
    best_tokens: Any


def grammar_bits(choices: list[list[int]], answer: list[int], vocabulary: int) -> Any:
    """Stands in for a grammar engine. Token i is allowed if bit i % 32 of word i // 32 is set."""
    following = [one[len(answer)] for one in choices if one[:-1][: len(answer)] == answer]
    allowed = np.full(-(-vocabulary // 32) * 32, not following)
    allowed[following] = True
    return np.packbits(allowed, bitorder="little").view(np.int32)


def unpacked(words: Any, vocabulary: int) -> Any:
    return np.unpackbits(words.view(np.uint8), -1, vocabulary, "little").view(bool)


def penalized(logits: Any, seen: Any) -> Any:
    """Makes the tokens that each request has already seen less likely."""
    old = logits.gather(1, seen)
    return logits.scatter(1, seen, torch.where(old > 0, old / PENALTIES, old * PENALTIES))


def step_with_argpeak(logits: Any, seen: Any, words: Any, uniform: Any) -> Step:
    allowed = unpacked(words, logits.shape[1])
    tokens = argpeak.sample(penalized(logits, seen), where=allowed, uniform=uniform, **SETTINGS)
    best = argpeak.most_likely(logits, k=ALTERNATIVES, log=True)
    return Step(tokens, argpeak.log_probabilities(logits, tokens), *best)


def draw_from_sorted(rows: Any, logits: Any, order: Any, uniform: Any) -> Any:
    """Draws with PyTorch for the requests in `rows`, whose logits are sorted, best first."""
    temperature, top_k, top_p, min_p = (setting[rows, None] for setting in SETTINGS.values())
    weights = ((logits - logits[:, :1]) / temperature).exp_()
    if top_k.any():
        weights.masked_fill_(torch.arange(logits.shape[1]) >= top_k, 0)
    running = weights.cumsum(1)
    last_by_top_p = torch.searchsorted(running, top_p * running[:, -1:])
    last_by_min_p = (weights >= min_p).sum(1, keepdim=True) - 1
    kept = running.gather(1, torch.minimum(last_by_top_p, last_by_min_p))
    target = (uniform[rows, None] * kept).float()
    return order.gather(1, torch.searchsorted(running, target, right=True))[:, 0]


def step_with_pytorch(logits: Any, seen: Any, words: Any, uniform: Any) -> Step:
    """Sorting is the slow part, so this sorts only the rows that are not greedy and lack top_k."""
    allowed = torch.from_numpy(unpacked(words, logits.shape[1]))
    scores = penalized(logits, seen).masked_fill_(~allowed, -torch.inf)
    is_greedy, top_k = SETTINGS["temperature"] == 0, SETTINGS["top_k"]
    tokens = torch.empty(len(scores), dtype=torch.int64)
    tokens[is_greedy] = scores[is_greedy].max(1).indices
    rows = ~is_greedy & (top_k > 0)
    best, order = scores[rows].topk(int(top_k.max()))
    tokens[rows] = draw_from_sorted(rows, best, order, uniform)
    rows = ~is_greedy & (top_k == 0)
    best, order = scores[rows].sort(descending=True, stable=True)
    tokens[rows] = draw_from_sorted(rows, best, order, uniform)
    logs = logits.log_softmax(1)
    return Step(tokens, logs.gather(1, tokens[:, None])[:, 0], *logs.topk(ALTERNATIVES))


def timed(sampler: Callable[..., Step], *arguments: Any) -> tuple[Step, float]:
    """Runs the step twice and times the second, so that both samplers find warm caches."""
    sampler(*arguments)
    start = time.perf_counter()
    return sampler(*arguments), time.perf_counter() - start


def serve(model: Any, tokenizer: Any) -> tuple[list[Step], list[Step], dict[str, list[float]]]:
    """Gives argpeak's steps, PyTorch's steps, and the seconds that each of them took."""
    chats = [[{"role": "user", "content": request.question}] for request in REQUESTS]
    prompts = tokenizer.apply_chat_template(
        chats, add_generation_prompt=True, padding=True, return_tensors="pt", return_dict=True
    )
    grammars = [
        [tokenizer.encode(choice + tokenizer.eos_token) for choice in request.choices]
        for request in REQUESTS
    ]
    # With a generator for each request, its draws do not depend on the rest of the batch.
    generators = [np.random.default_rng(request.seed) for request in REQUESTS]
    text, attended = prompts.input_ids, prompts.attention_mask
    cache = transformers.DynamicCache(config=model.config)
    new_tokens, prompt_length = text, text.shape[1]
    ours: list[Step] = []
    theirs: list[Step] = []
    seconds: dict[str, list[float]] = {"argpeak": [], "PyTorch": []}
    for _ in range(MOST_STEPS):
        positions = (attended.cumsum(1) - 1).clamp(min=0)[:, -new_tokens.shape[1] :]
        logits = model(new_tokens, attended, positions, cache, logits_to_keep=1).logits[:, -1]
        answers = zip(grammars, text[:, prompt_length:].tolist(), strict=True)
        words = np.stack([grammar_bits(*one, logits.shape[1]) for one in answers])
        uniform = torch.tensor([one.random() for one in generators], dtype=torch.float64)
        # The last token stands in for the padding, which must not be penalized.
        seen = torch.where(attended == 1, text, text[:, -1:])

        for name, sampler, steps in (
            ("argpeak", step_with_argpeak, ours),
            ("PyTorch", step_with_pytorch, theirs),
        ):
            step, duration = timed(sampler, logits, seen, words, uniform)
            steps.append(step)
            seconds[name].append(duration)
        new_tokens = ours[-1].tokens[:, None]
        text = torch.cat([text, new_tokens], 1)
        attended = torch.cat([attended, torch.ones_like(new_tokens)], 1)
    return ours, theirs, seconds


def stacked(steps: list[Step]) -> Step:
    """Joins the steps, so that each result has an axis of requests and then one of steps."""
    return Step(*(torch.stack(results, 1) for results in zip(*steps, strict=True)))


def print_answers(results: Step, tokenizer: Any) -> None:
    for request, tokens, logs, best_logs, best_tokens in zip(REQUESTS, *results, strict=True):
        length = [*tokens.tolist(), tokenizer.eos_token_id].index(tokenizer.eos_token_id)
        answer = tokenizer.decode(tokens[:length])
        assert not request.choices or answer in request.choices
        best = zip(best_tokens[0], best_logs[0], strict=True)
        print(f"{request.question}\n  {answer!r}, log-probability {logs[:length].sum():.1f}")
        print("  First token:", ", ".join(f"{tokenizer.decode(t)!r} {log:.1f}" for t, log in best))


def main() -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    with torch.no_grad():
        our_steps, their_steps, seconds = serve(model, tokenizer)
    ours, theirs = stacked(our_steps), stacked(their_steps)
    print_answers(ours, tokenizer)

    # Rounding may settle a draw that falls at the very edge between two tokens.
    is_same = ours.tokens == theirs.tokens
    assert is_same.float().mean() > 0.98
    for found, expected in (
        (ours.log_probabilities[is_same], theirs.log_probabilities[is_same]),
        (ours.best_log_probabilities, theirs.best_log_probabilities),
    ):
        torch.testing.assert_close(found, expected, rtol=0, atol=1e-3)
    print(f"PyTorch drew the same token in {int(is_same.sum())} of {is_same.numel()} draws.")
    print(f"The sampling step for {len(REQUESTS)} requests, as the median of {MOST_STEPS} steps:")
    for name, durations in seconds.items():
        print(f"  {name} {1e3 * statistics.median(durations):.2f} ms")


if __name__ == "__main__":
    main()
