"""Makes a mask for each object in a photo with SAM, and saves instance_masks.png.

SAM gives 256 x 256 logits for a padded square. One call of threshold_resized removes the padding,
enlarges the logits to the photo's size, and clears each mask outside its object's rectangle.

Needs torch, transformers, scikit-image and matplotlib, and downloads the weights (375 MB).
"""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import torch
import transformers
from skimage import data

import argpeak

MODEL = "facebook/sam-vit-base"
# The rectangles that a detector would find in the photo, as (left, top, right, bottom).
OBJECTS = {
    "saucer": [72, 65, 484, 394],
    "cup": [168, 14, 414, 310],
    "coffee": [200, 95, 374, 196],
    "spoon": [320, 62, 428, 330],
}
# SAM's padded input is this many times as wide as its logits.
STRIDE = 4


def save_picture(photo: Any, logits: Any, masks: Any) -> None:
    figure, panels = plt.subplots(
        1, 3, figsize=(10, 2.8), width_ratios=(3, 2, 3), layout="constrained"
    )
    colours = np.full(photo.shape, 0.92)
    palette = plt.get_cmap("tab10").colors
    for (name, (left, top, right, bottom)), mask, colour in zip(
        OBJECTS.items(), masks, palette, strict=False
    ):
        outline = plt.Rectangle((left, top), right - left, bottom - top, fill=False, color=colour)
        panels[0].add_patch(outline)
        colours[mask] = colour
        panels[2].plot([], "s", color=colour, label=name)
    panels[2].legend(fontsize="small", loc="lower right")
    pictures = {
        "Photo and rectangles": photo,
        "The cup's logits, padded": logits[list(OBJECTS).index("cup")],
        "Masks": colours,
    }
    for panel, (title, picture) in zip(panels, pictures.items(), strict=True):
        panel.imshow(picture)
        panel.set(title=title, xticks=[], yticks=[])
    figure.savefig("instance_masks.png", dpi=80)


def main() -> None:
    photo, xyxy = data.coffee(), list(OBJECTS.values())
    processor = transformers.SamProcessor.from_pretrained(MODEL)
    model = transformers.SamModel.from_pretrained(MODEL)
    inputs = processor(photo, input_boxes=[xyxy], return_tensors="pt")
    with torch.no_grad():
        predicted = model(**inputs, multimask_output=False).pred_masks
    logits, size = predicted[0, :, 0], inputs.original_sizes[0]

    height, width = inputs.reshaped_input_sizes[0].tolist()
    box = (0, 0, height / STRIDE, width / STRIDE)
    whole = argpeak.threshold_resized(logits, size, box=box)
    (expected,) = processor.post_process_masks(
        predicted, inputs.original_sizes, inputs.reshaped_input_sizes
    )
    share = (whole != expected[:, 0]).float().mean()
    print(f"Logits {tuple(logits.shape)} to masks {tuple(whole.shape)}:")
    print(f"  {share:.4%} of the pixels differ from those of transformers, which resizes twice")
    assert share < 1e-3

    within = torch.tensor(xyxy)[:, [1, 0, 3, 2]]
    masks = argpeak.threshold_resized(logits, size, box=box, within=within)
    save_picture(photo, logits.numpy(), masks.numpy())
    print("Saved instance_masks.png")


if __name__ == "__main__":
    main()
