"""Both sides of each Python row in docs/coming-from.md give the same result."""

import re
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
import scipy
import xarray as xr

import argpeak
from manual import ROOT

SECTIONS = dict(
    re.findall(r"(?ms)^## (.*?)\n(.*?)(?=^## |\Z)", (ROOT / "docs/coming-from.md").read_text())
)
FRAMEWORKS = ["PyTorch", "transformers"]
ROWS = [
    pytest.param(title, *row, id=row[0], marks=[pytest.mark.integration] * (title in FRAMEWORKS))
    for title in ["NumPy", "SciPy", "pandas", "xarray", *FRAMEWORKS]
    for row in re.findall(r"(?m)^\| `(.*?)` \| `(.*?)` \|", SECTIONS[title])
]


def arrays():
    rng = np.random.default_rng(0)
    x, v = rng.standard_normal((6, 40)), rng.standard_normal(40)
    gaps = np.where(x > 1, np.nan, x)
    days = pd.to_datetime(rng.integers(1, 4, 40).cumsum() + 330, unit="D")
    return {
        "x": x,
        "v": v,
        "gaps": gaps,
        "sparse": scipy.sparse.csr_array(x * (x < -0.5)),
        "series": pd.Series(gaps[0], days),
        "frame": pd.DataFrame({"key": rng.integers(0, 4, 40), "loss": v}),
        "heat": xr.DataArray(gaps, {"time": days}, ["cell", "time"]),
    }


def tensors():
    import torch
    import transformers

    torch.manual_seed(0)
    return {
        "t": torch.randn(2, 5, 8, 9),
        "logits": torch.randn(2, 50),
        "F": torch.nn.functional,
        "model": transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=1, n_embd=24)).eval(),
        "prompt": torch.tensor([[5, 6, 7]]),
        "TopKLogitsWarper": transformers.TopKLogitsWarper,
    }


@pytest.mark.filterwarnings("ignore:Using the model-agnostic default")
@pytest.mark.parametrize(("library", "theirs", "ours"), ROWS)
def test_both_sides_agree(library, theirs, ours):
    for module in re.findall(r"^(\w+)\.", ours):
        import_module(f"argpeak.{module}")
    names = tensors() if library in FRAMEWORKS else arrays()
    # If numbagg is installed, xarray spends half a minute compiling it.
    with xr.set_options(use_numbagg=False):
        expected = np.asarray(eval(theirs, {"np": np, "scipy": scipy} | names))
    found = np.asarray(eval(ours, vars(argpeak) | names))
    assert found.shape == expected.shape
    if "softmax" in theirs:
        np.testing.assert_allclose(found, expected, rtol=1e-4)
    else:
        np.testing.assert_array_equal(found, expected)
