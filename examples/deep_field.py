"""Finds the extremes of the Hubble deep field (NASA, public domain), and checks them with NumPy."""

import sys
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from skimage import data, draw, io

import argpeak


def microseconds(call: Callable[[], object]) -> float:
    return min(timeit.repeat(call, number=1, repeat=20)) * 1e6


def compare(job: str, ours: Callable[[], Any], numpy: Callable[[], Any]) -> Any:
    result = ours()
    np.testing.assert_array_equal(result, numpy())
    fast, slow = microseconds(ours), microseconds(numpy)
    print(f"\n{job}: {fast:.0f} us, NumPy {slow:.0f} us ({slow / fast:.1f} times), same answer")
    return result


def pool_and_unpool(image: Any) -> None:
    window: dict[str, Any] = {"kernel": (4, 4), "layout": "channels_last"}
    blocks = image.reshape(image.shape[0] // 4, 4, image.shape[1] // 4, 4, 3)
    compare(
        "4x4 max pooling",
        lambda: argpeak.max_pool(image, **window),
        lambda: blocks.max(axis=(1, 3)),
    )
    values, indices = argpeak.max_pool(image, return_indices=True, **window)
    winners = argpeak.max_unpool(values, indices, image.shape[:2], **window)
    save("pooling.png", np.hstack([image, values.repeat(4, 0).repeat(4, 1), winners]))
    print("  It shows the image, its pooled form and the winners back in their places.")


def circle_the_brightest(image: Any, brightness: Any) -> None:
    def search() -> argpeak.Peaks:
        return argpeak.local_maxima(brightness, distance=21, k=30)

    circled = image.copy()
    for value, (row, column) in zip(*search(), strict=True):
        around = brightness[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
        np.testing.assert_equal(value, around.max())
        circled[row, column] = (255, 0, 0)
        for radius in (15, 16):
            circled[draw.circle_perimeter(row, column, radius, "andres", image.shape)] = (
                80,
                255,
                120,
            )
    print(f"\nThe centres of the 30 brightest objects: {microseconds(search):.0f} us")
    save("peaks.png", circled)


def mask_of_colours(image: Any) -> None:
    """The colours of a small copy stand for a model's logits."""
    small = image[::8, ::8].astype(np.float32)

    def stretched(x: Any, axis: int) -> Any:
        length = x.shape[axis]
        places = ((np.arange(8 * length) + 0.5) / 8 - 0.5).clip(0, length - 1)
        lower, shares = places.astype(int), (places % 1).astype("f4").reshape(-1, *[1] * (2 - axis))
        return x.take(lower, axis) * (1 - shares) + x.take(lower + 1, axis, mode="clip") * shares

    mask = compare(
        f"A mask of {image.shape[:2]} from logits of {small.shape}",
        lambda: argpeak.argmax_resized(small, image.shape[:2], layout="channels_last"),
        lambda: stretched(stretched(small, 1), 0).argmax(axis=2),
    )
    save("mask.png", 255 * np.eye(3, dtype=np.uint8)[mask])


def draw_a_token() -> None:
    """The logits follow Zipf's law, as a language model's do."""
    rng = np.random.default_rng(0)
    logits, uniform = -1.5 * np.log(rng.permutation(150_000) + 1, dtype="f4"), rng.random()

    def by_sorting() -> Any:
        order = np.argsort(-logits)
        running = np.exp(logits[order] - logits[order[0]]).cumsum(dtype=np.float64)
        kept = running[np.searchsorted(running, 0.9 * running[-1])]
        return order[np.searchsorted(running, uniform * kept, "right")]

    token = compare(
        f"A token from {len(logits)} logits, with top_p=0.9",
        lambda: argpeak.sample(logits, top_p=0.9, uniform=uniform),
        by_sorting,
    )
    print(f"  token {token}")


def save(name: str, picture: Any) -> None:
    path = Path(sys.argv[1] if len(sys.argv) > 1 else ".") / name
    io.imsave(path, picture, check_contrast=False)
    print(f"  Saved {path}")


def main() -> None:
    image = data.hubble_deep_field()
    print(f"Image: {image.shape} {image.dtype}")
    print(f"Instruction set: {argpeak.get_instruction_set()}, {argpeak.get_num_threads()} threads")

    brightness = image.sum(axis=2, dtype=np.uint16)
    pixel = compare("Brightest pixel", lambda: argpeak.argmax(brightness), brightness.argmax)
    row, column = divmod(int(pixel), brightness.shape[1])
    print(f"  row {row}, column {column}, RGB {image[row, column]}")

    low, high = compare(
        "Each channel's range",
        lambda: argpeak.minmax(image, axis=(0, 1)),
        lambda: (image.min(axis=(0, 1)), image.max(axis=(0, 1))),
    )
    print(f"  from {low} to {high}")

    channel = compare(
        "Each pixel's strongest channel",
        lambda: argpeak.argmax(image, axis=2, index_dtype=np.uint8),
        lambda: image.argmax(axis=2),
    )
    red, green, blue = np.bincount(channel.ravel()) / channel.size
    print(f"  red {red:.0%}, green {green:.0%}, blue {blue:.0%}")

    pool_and_unpool(image)
    circle_the_brightest(image, brightness)
    mask_of_colours(image)
    draw_a_token()

    print("\nThe same jobs on each device:")
    for device in argpeak.devices():
        resident = argpeak.to_device(image, device)
        np.testing.assert_array_equal(argpeak.argmax(resident, axis=2).to_host(), channel)
        ranges = argpeak.minmax(resident, axis=(0, 1))
        np.testing.assert_array_equal([end.to_host() for end in ranges], [low, high])
        row, column = divmod(int(argpeak.argmax(brightness, device=device)), image.shape[1])
        print(f"  {device}: brightest at row {row}, column {column}; same ranges and channels")


if __name__ == "__main__":
    main()
