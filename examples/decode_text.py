"""Decodes text with a small language model, with transformers' sampler and with argpeak's.

Needs argpeak[transformers], and downloads the weights (270 MB).
"""

import time
from functools import partial

import torch
import transformers

import argpeak
import argpeak.transformers

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = [{"role": "user", "content": "Why is the sky blue?"}]
SAMPLING = {"do_sample": True, "top_p": 0.9, "max_new_tokens": 32, "min_new_tokens": 32}


def main() -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    prompts = tokenizer.apply_chat_template(
        [QUESTION] * 16, add_generation_prompt=True, return_tensors="pt", return_dict=True
    )
    for name, generate in {
        "model.generate": model.generate,
        "argpeak.transformers.generate": partial(argpeak.transformers.generate, model),
    }.items():
        start = time.perf_counter()
        answers = generate(**prompts, **SAMPLING)[:, prompts.input_ids.shape[1] :]
        rate = answers.numel() / (time.perf_counter() - start)
        print(f"{name}, {rate:.0f} tokens a second:\n  {tokenizer.decode(answers[0])!r}")

    with torch.no_grad():
        logits = model(prompts.input_ids[:1]).logits[0, -1]
    print("The likeliest first tokens:")
    for probability, token in zip(*argpeak.most_likely(logits, k=5), strict=True):
        print(f"  {probability:.3f} {tokenizer.decode(token)!r}")


if __name__ == "__main__":
    main()
