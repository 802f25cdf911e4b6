"""The parameters' documentation, written once for all the functions that share them."""

import inspect
import re
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

_PARAMETERS = {
    "x": "An array of NumPy, PyTorch, JAX or any library with DLPack, or what NumPy can convert. "
    "Results belong to the same library. The reductions, topk, pooling and find_peaks keep a Dask "
    "array lazy.",
    "logits": "Floats, or quantized integers of up to 16 bits, in an array of NumPy, PyTorch, "
    "JAX or any library with DLPack. Results belong to the same library.",
    "temperature": "The logits are divided by it, and at 0 only the largest count. It is one number, "
    "or an array with one for each row. For quantized logits, divide it by their scale.",
    "box": "The part of x that the result shows, as (top, left, bottom, right) in x's own elements. "
    "It undoes a letterbox, and its edges may fall between elements. By default all of x.",
    "align_corners": "As in PyTorch's interpolate: the centres of the corner elements coincide, "
    "rather than the outer edges. It cannot be combined with box.",
    "axis": "None for all axes, an integer or a tuple. An index counts in C order over these axes.",
    "order": 'What is best: "max", "min", "absmax" or "absmin". The last two return magnitudes.',
    "keepdims": "Keep the reduced axes, with length 1.",
    "where": "Bools that broadcast to x's shape. Only the elements where it is true compete; if "
    "none does, the index is -1 and the value NaN, or for integers the order's worst.",
    "over": "Blocks, Offsets, Labels, Ranges, Rolling or Running: cuts one axis into sets, each "
    "with a result. An index is then a position along the whole axis.",
    "values": "The pooled values.",
    "grad": "The gradient with respect to the pooled values.",
    "indices": "Those that the forward call returned. -1 is skipped.",
    "input_size": "The spatial lengths of the forward call's input.",
    "output_size": "The result's length along each of 1 to 3 spatial axes.",
    "kernel": "The window's taps along each of 1 to 3 spatial axes. A bare integer means 1-D at "
    "rank 1, 2-D at rank 4 and 3-D at rank 5.",
    "stride": "From one window to the next. By default the kernel.",
    "padding": 'An integer; an integer or (before, after) for each axis; "valid", "same" or '
    '"same_lower". Padding never wins.',
    "dilation": "From one tap to the next.",
    "ceil_mode": "Add a last window that passes the end, unless it would start in the padding.",
    "layout": '"channels_first": the spatial axes are the last. "channels_last": one axis follows '
    "them.",
    "index": 'Indices count in C order within the "plane" (as in PyTorch), the "sample" (plane and '
    'channels), the whole "tensor" or the "window".',
    "distance": "From the best on, drop one that is nearer than this to a kept one along every "
    "searched axis.",
    "prominence": "The least prominence, by SciPy's definition. For one searched axis.",
    "border": "Drop one with a member among this many outer elements of a searched axis.",
    "return_indices": "Return (values, indices).",
    "nan": '"propagate": a NaN beats every number. "omit": NaNs do not compete, and a set of only '
    "NaNs gives NaN and the index -1. None follows x's library: it omits for pandas, Polars, Arrow "
    "and xarray, and else propagates.",
    "ties": 'Whether the "first" or the "last" of equal elements wins.',
    "index_dtype": "An integer type for indices. By default that of `out`, or int64.",
    "out": "An array to write into, or a pair for two results.",
    "device": "None runs where the input lives. One of devices() "
    "sends a host array there and brings the result back.",
}


# A name, and its text from column 16 on. A long name has a line of its own.
_ROW = re.compile(r"^(\w+)(?: {2,}|\n {16})(\S.*(?:\n {16}.*)*)", re.MULTILINE)


def documented(function: Function) -> Function:
    """Gives the docstring NumPy's sections. It has text, then rows for `returns` and for any
    parameters that mean something of their own, then an example."""
    prose, prompt, example = (inspect.getdoc(function) or "").partition(">>> ")
    texts = _PARAMETERS | {name: " ".join(text.split()) for name, text in _ROW.findall(prose)}
    rows = [
        f"{name}\n{textwrap.indent(textwrap.fill(texts[name], 92), '    ')}"
        for name in inspect.signature(function).parameters
    ]
    sections = {
        "Parameters": "\n".join(rows),
        "Returns": texts.get("returns"),
        "Examples": prompt + example,
    }
    filled = [f"{title}\n{'-' * len(title)}\n{text}" for title, text in sections.items() if text]
    function.__doc__ = "\n\n".join([_ROW.sub("", prose).strip(), *filled])
    return function
