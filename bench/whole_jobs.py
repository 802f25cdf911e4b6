"""Jobs that are timed from their request to their answer, with the model or the index at work."""

import copy
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse
import torch
import torchvision
import transformers
from torch.nn.functional import cross_entropy, interpolate

import argpeak
import argpeak.torch
import argpeak.transformers
from job import Job

_LAYOUTS = {"channels first": torch.contiguous_format, "channels last": torch.channels_last}


def decoding() -> Iterator[Job]:
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    load = transformers.AutoModelForCausalLM.from_pretrained
    models = [load(name, dtype=dtype) for dtype in (torch.bfloat16, torch.float32)]
    prompt = transformers.AutoTokenizer.from_pretrained(name)("The sky is", return_tensors="pt")
    rules = {"do_sample": True, "top_p": 0.9, "max_new_tokens": 16, "min_new_tokens": 16}

    def break_ties(_: Any, scores: Any) -> Any:
        return scores + torch.linspace(0, 0.01, scores.shape[-1])

    only_the_best = {"top_p": 1e-9, "logits_processor": [break_ties]}
    for batch, extra in (1, {}), (16, {}), (16, {"top_k": 0}):
        inputs = {key: value.repeat(batch, 1) for key, value in prompt.items()} | rules | extra
        # Which type is quicker depends on the CPU and the batch. Both sides get the quicker one.
        model = min(models, key=partial(_seconds_for_a_token, batch))
        dtype = str(model.dtype).removeprefix("torch.")
        top_k = "`top_k=0`" if extra else "default `top_k`"
        yield Job(
            "Decoding text",
            f"SmolLM2-135M, {dtype}, batch {batch}, `top_p=0.9`, {top_k}",
            {"`model.generate`": partial(model.generate, **inputs)},
            {"`generate(model)`": partial(argpeak.transformers.generate, model, **inputs)},
            options_for_checking=only_the_best,
        )


def _seconds_for_a_token(batch: int, model: Any) -> float:
    tokens = torch.ones(batch, 1, dtype=torch.int64)
    with torch.inference_mode():
        return min(timeit.repeat(partial(model, tokens), number=1, repeat=3))


def segmentation() -> Iterator[Job]:
    for classes in 21, 150:
        yield _segmentation(classes)


def _segmentation(classes: int) -> Job:
    size = (520, 520)  # torchvision's own size for this model
    make = torchvision.models.segmentation.lraspp_mobilenet_v3_large
    model = make(weights_backbone=None, num_classes=classes).to(memory_format=torch.channels_last)
    image = torch.rand(1, 3, *size).to(memory_format=torch.channels_last)
    # Without statistics for its batch norms, a random model gives one class to every pixel.
    torch.optim.swa_utils.update_bn([image], model)
    model.eval()

    def mask(finish: Callable[[Any], Any]) -> Any:
        with torch.inference_mode():
            return finish(model.classifier(model.backbone(image)))

    enlarge = partial(interpolate, size=size, mode="bilinear")
    finishes = {
        "`interpolate`, `argmax`": lambda x: enlarge(x).argmax(1),
        "`interpolate`, `max`": lambda x: enlarge(x).max(1).indices,
        "`interpolate`, `max`, channels first": lambda x: enlarge(x.contiguous()).max(1).indices,
        "`interpolate`, NumPy's `argmax`": lambda x: enlarge(x).numpy().argmax(1),
    }
    return Job(
        "Segmenting an image",
        f"LR-ASPP MobileNetV3, 520 x 520, {classes} classes",
        {name: partial(mask, finish) for name, finish in finishes.items()},
        {"`argmax_resized`": partial(mask, partial(argpeak.argmax_resized, size=size))},
        share_that_may_differ=1e-3,
    )


def search() -> Iterator[Job]:
    """BM25 with each word's scores computed beforehand, for words that follow Zipf's law."""
    rng, documents, vocabulary, words_in_query, k = np.random.default_rng(0), 10**6, 50_000, 4, 10
    entries = 20 * documents
    places = (vocabulary ** rng.random(entries)).astype(int), np.arange(entries) // 20
    index = scipy.sparse.csr_array((rng.random(entries, np.float32), places))
    # The commonest words are left out of the queries, as stop words are.
    queries = (vocabulary ** rng.uniform(0.2, 1, (50, words_in_query))).astype(int)

    def by_partition(scores: Any, count: int) -> Any:
        best = np.argpartition(-scores, count)[:count]
        return best[np.argsort(-scores[best])]

    def by_pytorch(scores: Any, count: int) -> Any:
        return torch.from_numpy(scores).topk(count).indices.numpy()

    def by_argpeak(scores: Any, count: int) -> Any:
        return argpeak.topk(scores, count).indices

    def among_all(top: Any, totals: Any, _: Any) -> Any:
        return top(totals, k)

    def among_nonzero(top: Any, totals: Any, _: Any) -> Any:
        matches = np.flatnonzero(totals > 0)
        return matches[top(totals[matches], k)]

    def among_listed(top: Any, totals: Any, lists: list[Any]) -> Any:
        # A document is listed once for each word of the query that it holds.
        matches = np.concatenate(lists)
        best = matches[top(totals[matches], k * words_in_query)]
        return list(dict.fromkeys(best.tolist()))[:k]

    def answers(choose: Any, top: Any) -> Any:
        found = []
        for query in queries:
            totals, lists = np.zeros(documents, np.float32), []
            for word in query:
                own = slice(*index.indptr[word : word + 2])
                lists.append(index.indices[own])
                np.add.at(totals, lists[-1], index.data[own])
            # Scores are compared, since documents with equal scores may come in either order.
            found.append(totals[choose(top, totals, lists)])
        return found

    choices = {
        "all scores": among_all,
        "the nonzero scores": among_nonzero,
        "the words' own documents": among_listed,
    }

    def spellings(name: str, top: Any) -> dict[str, Any]:
        return {f"{name} of {which}": partial(answers, one, top) for which, one in choices.items()}

    yield Job(
        "BM25 search",
        "a million documents, 50 queries of 4 words, best 10",
        spellings("`argpartition`", by_partition) | spellings("`torch.topk`", by_pytorch),
        spellings("`argpeak.topk`", by_argpeak),
    )


def training() -> Iterator[Job]:
    model = torchvision.models.resnet18()
    images, labels = torch.rand(4, 3, 224, 224), torch.arange(4)

    def step_of(own: Any, layout: Any) -> Callable[[], Any]:
        own.to(memory_format=layout)
        batch = images.to(memory_format=layout)
        # With no learning, every spelling keeps the same weights, and so the same answer.
        optimizer = torch.optim.SGD(own.parameters(), lr=0.0)

        def step() -> Any:
            optimizer.zero_grad()
            cross_entropy(own(batch), labels).backward()
            optimizer.step()
            # The first layer's gradient has passed through the pooling layer.
            return own.conv1.weight.grad

        return step

    yield Job(
        "A training step",
        "ResNet-18, 4 images of 224 x 224",
        {name: step_of(copy.deepcopy(model), layout) for name, layout in _LAYOUTS.items()},
        {
            f"`convert`, {name}": step_of(argpeak.torch.convert(copy.deepcopy(model)), layout)
            for name, layout in _LAYOUTS.items()
        },
        # The two layouts add in different orders, and twenty layers amplify the difference.
        rounding=0.05,
    )


FAMILIES = [decoding, segmentation, search, training]
