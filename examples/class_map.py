"""Turns a network's small logits into a mask and a confidence map of the photo's size, and saves
class_map.png. The logits are those of ResNet-18's classifier at each place of its last features.

Needs torch, timm, scikit-image and matplotlib, and downloads the weights (45 MB).
"""

import time
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import timm
import torch
from skimage import data

import argpeak

SHOWN = 4


def logits_of(photo: Any) -> Any:
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval().requires_grad_(False)
    mean, deviation = (torch.tensor(model.pretrained_cfg[name]) for name in ("mean", "std"))
    image = ((torch.from_numpy(photo) / 255 - mean) / deviation).permute(2, 0, 1)[None]
    return model.fc(model.forward_features(image).movedim(1, -1)).movedim(-1, 1)


def save_picture(photo: Any, mask: Any, confidence: Any) -> None:
    classes = np.argsort(-np.bincount(mask.ravel(), confidence.ravel()))[:SHOWN]
    colours = np.full((*mask.shape, 3), 0.92)
    figure, panels = plt.subplots(1, 3, figsize=(10, 2.6), layout="constrained")
    for number, colour in zip(classes, plt.get_cmap("tab10").colors, strict=False):
        colours[mask == number] = colour
        name = timm.data.ImageNetInfo().index_to_description(number).split(",")[0]
        panels[1].plot([], "s", color=colour, label=name)
    panels[1].legend(fontsize="small", loc="lower left")
    pictures = {"Photo": photo, f"Mask: {SHOWN} of its classes": colours, "Confidence": confidence}
    for panel, (title, picture) in zip(panels, pictures.items(), strict=True):
        shown = panel.imshow(picture, vmin=0, vmax=1)
        panel.set(title=title, xticks=[], yticks=[])
    figure.colorbar(shown, shrink=0.7)
    figure.savefig("class_map.png", dpi=80)


def main() -> None:
    photo = data.coffee()
    logits, size = logits_of(photo), photo.shape[:2]

    start = time.perf_counter()
    confidence, mask = argpeak.argmax_resized(logits, size, return_probabilities=True)
    middle = time.perf_counter()
    expected = torch.nn.functional.interpolate(logits, size, mode="bilinear").softmax(1).max(1)
    end = time.perf_counter()

    torch.testing.assert_close(confidence, expected.values, rtol=1e-3, atol=0)
    print(f"Logits {tuple(logits.shape)} to a mask {tuple(mask.shape)}:")
    print(f"  argpeak {1e3 * (middle - start):.0f} ms, PyTorch {1e3 * (end - middle):.0f} ms")
    print(f"  {int((mask != expected.indices).sum())} pixels differ, by rounding")
    save_picture(photo, mask[0].numpy(), confidence[0].numpy())
    print("Saved class_map.png")


if __name__ == "__main__":
    main()
