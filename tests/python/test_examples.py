"""The examples check their own results."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("deep_field", "Saved peaks.png"),
        ("resnet18", "input gradients equal PyTorch's"),
        ("class_map", "Saved class_map.png"),
        ("decode_text", "The likeliest first tokens"),
        ("instance_masks", "Saved instance_masks.png"),
        ("median_stack", "Saved median_stack.png"),
        ("serve_batch", "The sampling step"),
    ],
)
def test_example(name, line, tmp_path):
    done = subprocess.run(
        [sys.executable, EXAMPLES / f"{name}.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert line in done.stdout
