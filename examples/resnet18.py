"""Replaces the pooling layer of a pretrained ResNet-18, forward and backward, and changes no bit.

Needs torch, timm and scikit-image, and downloads the weights (45 MB).
"""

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


if __name__ == "__main__":
    main()
