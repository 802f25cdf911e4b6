"""The recorded cases of tests/cases: other libraries' pitfalls, and outputs of TensorFlow.js."""

import builtins
import json
from pathlib import Path

import numpy as np
import pytest

import argpeak
from samples import as_tuple, assert_same_bits

CASES = [
    pytest.param(case, id=f"{path.stem}-{i}")
    for path in sorted((Path(__file__).parents[1] / "cases").glob("*.json"))
    for i, case in enumerate(json.loads(path.read_text()))
]


def array_of(spec, dtype):
    parse = float if np.dtype(dtype).kind == "f" else int
    if "data" in spec:
        return np.array([parse(value) for value in spec["data"]], dtype).reshape(spec["shape"])
    array = np.full(spec["shape"], parse(spec["fill"]), dtype)
    for place, value in spec["set"].items():
        array.flat[int(place)] = parse(value)
    return array


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("case", CASES)
def test_on_each_instruction_set(case):
    check(case, None)


@pytest.mark.parametrize("case", CASES)
def test_on_each_device(case, device):
    check(case, device)


def check(case, device):
    x = array_of(case, case["dtype"])
    if case.get("memory") == "fortran":
        x = np.asfortranarray(x)
    if case.get("memory") == "reversed":
        x = np.flip(np.flip(x).copy())
    operation = getattr(argpeak, case["op"])
    if "raises" in case:
        with pytest.raises(getattr(builtins, case["raises"])):
            operation(x, **case["args"], device=device)
        return
    results = as_tuple(operation(x, **case["args"], device=device))
    for result, expected in zip(results, case["expect"], strict=True):
        assert_same_bits(result, array_of(expected, result.dtype))
