"""Builds the public functions' docstrings, so that a shared parameter is described only once.

In the source, a docstring has prose, then a table whose rows are a name and its description, then
an example. @documented rewrites it in NumPy's style, for Sphinx and help().
"""

import inspect
import re
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

_PARAMETERS = {
    "x": "An array of NumPy, PyTorch, JAX or any library with DLPack, or what NumPy can "
    "convert. Results belong to the same library. The reductions, topk, pooling and find_peaks "
    "keep a Dask array lazy.",
    "logits": "Floats, or quantized integers of up to 16 bits, in an array of NumPy, PyTorch, "
    "JAX or any library with DLPack. Results belong to the same library.",
    "temperature": "The logits are divided by it, and at 0 only the largest count. It is one "
    "number, or an array with one for each row. For quantized logits, divide it by their scale.",
    "box": "The part of x that the result shows, as (top, left, bottom, right) in x's own "
    "elements. It undoes a letterbox, and its edges may fall between elements. By default all "
    "of x.",
    "align_corners": "As in PyTorch's interpolate: the centres of the corner elements coincide, "
    "rather than the outer edges. It cannot be combined with box.",
    "axis": "The axes to reduce: an integer, a tuple, or None for all. Over several axes, an "
    "index counts in C order, as if they were flattened.",
    "order": 'What is best: "max", "min", "absmax" or "absmin". The last two return magnitudes.',
    "keepdims": "Keep the reduced axes, with length 1.",
    "where": "Bools that broadcast to x's shape. Only the elements where it is true compete. If "
    "none does, the index is -1 and the value is NaN. For integers that value is the worst one, "
    "such as the type's minimum for max.",
    "over": "Cuts one axis into groups or windows, and gives a result for each. Pass Blocks, "
    "Offsets, Labels, Ranges, Rolling or Running. An index is then a position along the whole "
    "axis.",
    "values": "The pooled values.",
    "grad": "The gradient with respect to the pooled values.",
    "indices": "The indices that the pooling call returned. An index of -1 is skipped.",
    "input_size": "The spatial lengths of the pooling call's input, such as (height, width).",
    "output_size": "The result's length along each of 1 to 3 spatial axes.",
    "kernel": "The window's size along each of 1 to 3 spatial axes, such as (3, 3). A bare "
    "integer is allowed if x has 1, 4 or 5 axes, and then means a window of 1, 2 or 3 axes.",
    "stride": "The step from one window to the next. By default it equals the kernel.",
    "padding": "How far the windows may reach beyond the input. It is one integer, an integer "
    'or (before, after) for each axis, or "valid", "same" or "same_lower". The padding never '
    "wins.",
    "dilation": "The step between the elements of a window. With 2, a window takes every second "
    "element.",
    "ceil_mode": "Add a last window that reaches past the end of the input, unless it would "
    "start in the padding.",
    "layout": 'Where the spatial axes are. With "channels_first" they are the last axes, as in '
    'NCHW. With "channels_last" the channel axis follows them, as in NHWC.',
    "index": 'What the indices count within, in C order: one channel\'s "plane" (as in PyTorch), '
    'one "sample" with all its channels, the whole "tensor", or the "window".',
    "distance": "The least distance between two results. Going from the best to the worst, a "
    "result is dropped if it is nearer than this, along every searched axis, to one that was "
    "kept.",
    "prominence": "The least prominence that a result must have: how far it stands out from its "
    "surroundings, as SciPy defines that. It needs exactly one searched axis.",
    "border": "The width of a margin at both ends of each searched axis. A result is dropped if "
    "it, or any part of its plateau, lies in that margin.",
    "return_indices": "Return (values, indices).",
    "nan": 'With "propagate", a NaN beats every number. With "omit", NaNs do not compete, and a '
    "row of only NaNs gives NaN and the index -1. None follows x's library: NaNs are omitted "
    "for pandas, Polars, Arrow and xarray, and propagate for the others.",
    "ties": 'Whether the "first" or the "last" of equal elements wins.',
    "index_dtype": "An integer type for indices. By default that of `out`, or int64.",
    "out": "An array to write into, or a pair for two results.",
    "device": "With None, the call runs where the input lives. With a name from devices(), an "
    "array on the host is sent to that device, and the result is brought back.",
}


# Matches one row of a docstring's table: a name, then its description, which starts at column 16
# and may continue on further lines. After a long name, the description starts on the next line.
_ROW = re.compile(r"^(\w+)(?: {2,}|\n {16})(\S.*(?:\n {16}.*)*)", re.MULTILINE)


def documented(function: Function) -> Function:
    """Rewrites a function's docstring with the sections Parameters, Returns and Examples.

    A parameter is described by its row in the docstring's table or, if it has none, by the shared
    text in _PARAMETERS. The row named `returns` becomes the section Returns.
    """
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
