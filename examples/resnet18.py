"""Replaces the pooling layer of a pretrained ResNet-18, forward and backward, and changes no bit.
Then times both layers inside training steps.

Needs torch, timm and scikit-image, and downloads the weights (45 MB).
"""

import statistics
import time
from typing import Any

import timm
import torch
from skimage import data

import argpeak
import argpeak.torch


def logits_and_gradient(model: Any, image: Any) -> tuple[Any, Any]:
    image = image.clone().requires_grad_()
    logits = model(image)
    return logits, torch.autograd.grad(logits.max(), image)[0]


def pooling_milliseconds(model: Any, images: Any) -> tuple[float, float]:
    """One step of SGD, and the time in it that the pooling layer takes forwards and backwards."""
    marks = []

    def mark(*_: object) -> None:
        marks.append(time.perf_counter())

    layer = model.maxpool
    hooks = [
        layer.register_forward_pre_hook(mark),
        layer.register_forward_hook(mark),
        layer.register_full_backward_pre_hook(mark),
        layer.register_full_backward_hook(mark),
    ]
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-6)
    optimizer.zero_grad()
    model(images).logsumexp(1).mean().backward()
    optimizer.step()
    for hook in hooks:
        hook.remove()
    return 1e3 * (marks[1] - marks[0]), 1e3 * (marks[3] - marks[2])


def compare_in_training(model: Any, image: Any) -> None:
    layers = {"PyTorch": torch.nn.MaxPool2d(3, 2, 1), "argpeak": argpeak.torch.MaxPool2d(3, 2, 1)}
    for memory_format in (torch.contiguous_format, torch.channels_last):
        images = image[..., :224, :224].repeat(4, 1, 1, 1).to(memory_format=memory_format)
        model.train().to(memory_format=memory_format)
        steps: dict[str, list[tuple[float, float]]] = {name: [] for name in layers}
        for _ in range(5):
            for name, layer in layers.items():
                model.maxpool = layer
                steps[name].append(pooling_milliseconds(model, images))
        for name, times in steps.items():
            forward, backward = map(statistics.median, zip(*times, strict=True))
            print(
                f"{memory_format}, {name}: {forward:.1f} ms forwards, {backward:.1f} ms backwards"
            )


def main() -> None:
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    mean, std = (torch.tensor(model.pretrained_cfg[name]) for name in ("mean", "std"))
    image = (
        ((torch.from_numpy(data.chelsea()) / 255 - mean) / std).permute(2, 0, 1)[None].contiguous()
    )

    expected_logits, expected_gradient = logits_and_gradient(model, image)
    model.maxpool = argpeak.torch.MaxPool2d(3, 2, 1)
    logits, gradient = logits_and_gradient(model, image)

    features = model.act1(model.bn1(model.conv1(image))).detach()
    indices = argpeak.torch.max_pool2d(features, 3, 2, 1, return_indices=True)[1]
    expected_indices = torch.nn.functional.max_pool2d(features, 3, 2, 1, return_indices=True)[1]

    for name, ours, theirs in [
        ("logits", logits, expected_logits),
        ("indices", indices, expected_indices),
        ("input gradients", gradient, expected_gradient),
    ]:
        torch.testing.assert_close(ours, theirs, rtol=0, atol=0)
        print(f"All {ours.numel()} {name} equal PyTorch's")
    print(f"The photograph of a cat is ImageNet class {int(argpeak.argmax(logits))}")
    compare_in_training(model, image)


if __name__ == "__main__":
    main()
